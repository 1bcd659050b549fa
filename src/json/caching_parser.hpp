#pragma once

#include "json/parser.hpp"
#include "json/shape.hpp"

#include <any>
#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>

namespace ra::json {

// A valid text, and what the cache knows about it.
struct Parsed {
    Value root;
    // A place for whatever a reader finds out about the shape. Null if that is not cached.
    std::any* notes = nullptr;
    // If `notes` is the same and this is one more than for another text, the two differ only in
    // the scalars whose nodes are in `changed`.
    std::uint64_t serial = 0;
    std::span<const std::uint16_t> changed{};
};

// A parser that skips the parse where a text has a shape that it has seen. It tries the shapes
// that have followed the last text's shape before, which may be that shape itself.
class CachingParser {
public:
    explicit CachingParser(bool caches = true) : caches_(caches) {}
    CachingParser(const CachingParser&) = delete;
    CachingParser& operator=(const CachingParser&) = delete;

    // The text is padded and has no whitespace around it.
    ParseError parse(std::string_view text) {
        const bool found = text.size() <= Shape::max_size && match(text) &&
                           current_->shape.document.text.size() == text.size();
        return found ? ParseError() : miss(text);
    }

    // Parses the one-line object with which a text starts, if its shape is cached, and returns it.
    // A framer then need not search those bytes for a line end.
    std::string_view parse_prefix(std::string_view text) {
        return text.starts_with('{') && match(text) && !current_->has_lines
                   ? current_->shape.document.text
                   : std::string_view();
    }

    // The last valid text. It lasts until the next parse.
    Parsed parsed() const {
        return {current_->shape.document.root(),
                current_ != &uncached_ ? &current_->notes : nullptr, serial_,
                current_->shape.changed()};
    }
    std::uint64_t hits() const { return hits_; }

private:
    struct Entry {
        Shape shape;
        std::any notes;
        std::array<Entry*, 3> successors{}; // The most recent one comes first.
        bool repeats = false;               // A text of this shape has followed another.
        bool has_lines = false;
    };

    bool match(std::string_view text) {
        const bool found =
            (current_->repeats && current_->shape.match(text)) || match_successor(text);
        hits_ += found ? 1 : 0;
        ++serial_;
        return found;
    }
    bool match_successor(std::string_view text);
    ParseError miss(std::string_view text);
    bool worth_caching(std::string_view text);
    void cache();
    void move_to(Entry& entry);

    Parser parser_;
    Entry uncached_; // Texts that are not cached share this one set of nodes.
    std::unordered_map<std::uint64_t, Entry> entries_; // The key is the shape's hash.
    std::size_t bytes_kept_ = 0;
    Entry* current_ = &uncached_;
    std::uint64_t serial_ = 0;
    std::uint64_t hits_ = 0;
    std::uint64_t hits_counted_ = 0;
    std::int64_t net_misses_ = 0; // Recent misses, less recent hits.
    std::uint64_t misses_ = 0;
    bool caches_;
};

} // namespace ra::json
