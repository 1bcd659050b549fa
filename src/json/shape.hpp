#pragma once

#include "base/buffer.hpp"
#include "json/document.hpp"

#include <array>
#include <span>
#include <string_view>

namespace ra::json {

// A document with a copy of its text, by which later texts of the same shape need no parsing.
// A text that differs from a valid one only in scalars, each itself valid, is valid too, and has
// the same nodes at shifted offsets.
class Shape {
public:
    static constexpr std::size_t max_size = 4096; // Longer texts seldom repeat a shape.
    static constexpr std::size_t max_nodes = max_size / 2;

    // Documents of one shape have the same hash, and others seldom do.
    static std::uint64_t hash_of(const Document& document);

    // The text is no longer than `max_size`.
    void remember(const Document& other);

    // If the padded text starts with a value of this shape, makes that the document's text.
    bool match(std::string_view text);

    // The nodes of the scalars in which the last text that matched differed from the one before.
    std::span<const std::uint16_t> changed() const { return {changed_.data(), change_count_}; }

    Document document;

private:
    // A scalar that differs, and how far all that follows it has moved (modulo 2^32).
    struct Change {
        Node* node;
        std::uint32_t shift;
    };
    static constexpr std::size_t max_changes = 64;

    Node* find_slot(Node* after, Node* likely, std::size_t offset);
    void apply(const Change* changes, std::size_t count, std::string_view text);

    Buffer copy_;
    // These nodes are also the likeliest to differ again, so they are tried first.
    std::array<std::uint16_t, max_changes> changed_{};
    std::size_t change_count_ = 0;
};

} // namespace ra::json
