#pragma once

// Reasoning between tags in a message's content. All text here is in its escaped form.

#include "base/buffer.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ra::chat {

struct Tag {
    Tag(std::string_view opening_text, std::string_view closing_text,
        std::string_view trailer_text = {});

    std::string opening; // These two are matched against unescaped text.
    std::string closing;
    std::string trailer;         // If this follows the closing tag, it goes too.
    std::string written_opening; // These two are escaped, and include their line breaks.
    std::string written_closing;
};

// The tags that are read. The first is also the one that is written.
class Tags {
public:
    Tags();
    // Takes NAME or OPEN...CLOSE, or throws UsageError.
    explicit Tags(std::string_view name);

    std::span<const Tag> all() const { return tags_; }
    const Tag& written() const { return tags_.front(); }

private:
    std::vector<Tag> tags_;
};

// Parts a text that comes in pieces into its leading block and the answer. It holds back only what
// could still be a tag, or the whitespace before one.
class TagReader {
public:
    struct Split {
        Buffer& reasoning;
        Buffer& answer;
    };

    // With `starts_open`, a text that opens no block is inside one already.
    void feed(std::string_view text, std::span<const Tag> tags, bool starts_open, Split out);
    // Releases the held text as reasoning or answer, since it has not become a tag.
    void release(bool starts_open, Split out);

    bool answering() const { return state_ == State::answer; }
    bool saw_block() const { return saw_block_; }
    bool inside() const { return state_ == State::inside; }
    bool mid_tag() const { return !candidate_.empty(); }
    std::size_t held() const { return held_.size(); }
    // A reader that goes on as this one would, without the held text, which may be long.
    TagReader fork() const;

private:
    enum class State : std::uint8_t { outside, inside, answer };

    std::string_view read_outside(std::string_view text, std::span<const Tag> tags,
                                  bool starts_open, Split out);
    std::string_view read_inside(std::string_view text, std::span<const Tag> tags, Split out);
    void give_up_opening(std::span<const Tag> tags, bool starts_open, Split out);
    void pass_tag(State next, const Tag* tag);

    std::string held_;              // This text is held back, as it was spelt.
    std::string candidate_;         // This part of it may be a tag. It is unescaped.
    const Tag* open_tag_ = nullptr; // If a block has none, any closing tag ends it.
    const Tag* closed_tag_ = nullptr;
    State state_ = State::outside;
    bool after_tag_ = false; // Line breaks right after a tag are being dropped.
    bool saw_block_ = false;
};

// Writes a text that comes in pieces as a block.
class TagWriter {
public:
    void write(std::string_view text, const Tag& tag, Buffer& out);
    // Writes into a block that something else has opened and will close.
    void write_inside(std::string_view text, const Tag& tag, Buffer& out);
    void close(const Tag& tag, Buffer& out);
    bool open() const { return open_; }

private:
    std::string candidate_; // The text so far ends with this start of the closing tag.
    bool open_ = false;
};

} // namespace ra::chat
