#pragma once

#include "chat/delta.hpp"
#include "chat/tags.hpp"

#include <array>

namespace ra::format {

// Counts how much reasoning messages have in each place, as they came and whatever the mode.
class Survey {
public:
    // How far one choice's content has been read.
    struct Content {
        chat::TagReader reader;
        std::string tail; // A closing tag may have begun in these last bytes.
        std::uint64_t size = 0;
        bool has_tag = false;
    };

    // Returns whether the message has reasoning.
    bool read_message(const chat::Delta& delta, Content& content, std::span<const chat::Tag> tags);
    bool in_content() const { return bytes[chat::from_tags] + bytes[chat::from_parts] > 0; }

    std::array<std::uint64_t, chat::no_source> bytes{};
    std::uint64_t before_closing = 0; // These bytes stand before a tag that nothing has opened.
    std::uint64_t signatures = 0;
    std::string opening;
    std::string closing;

private:
    void read_text(std::string_view text, bool last, Content& content,
                   std::span<const chat::Tag> tags);

    Buffer block_;
    Buffer answer_;
};

} // namespace ra::format
