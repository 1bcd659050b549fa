#include "chat/tags.hpp"

#include "base/usage_error.hpp"
#include "json/strings.hpp"

#include <fmt/format.h>

#include <cctype>
#include <utility>

namespace ra::chat {
namespace {

// Counts the bytes before the first character with which a closing tag may start.
std::size_t before_closing(std::string_view text, std::span<const Tag> tags) {
    std::size_t at = 0;
    for (Character next{}; at < text.size(); at += next.size) {
        next = text[at] == '\\' ? json::first_character(text.substr(at)) : Character{0, 1};
        const char lead = text[at] == '\\' ? to_utf8(next.code).front() : text[at];
        if (tags.size() == 1 ? tags[0].closing[0] == lead
                             : std::ranges::any_of(
                                   tags, [&](const Tag& tag) { return tag.closing[0] == lead; })) {
            break;
        }
    }
    return at;
}

struct Match {
    const Tag* whole = nullptr;
    bool possible = false;
};

Match match(std::string_view candidate, std::span<const Tag> tags, std::string Tag::*spelling) {
    Match result;
    for (const Tag& tag : tags) {
        if ((tag.*spelling).starts_with(candidate)) {
            result.possible = true;
            result.whole = (tag.*spelling).size() == candidate.size() ? &tag : result.whole;
        }
    }
    return result;
}

} // namespace

Tag::Tag(std::string_view opening_text, std::string_view closing_text,
         std::string_view trailer_text)
    : opening(opening_text), closing(closing_text), trailer(trailer_text),
      written_opening(json::escaped(opening + "\n")),
      written_closing(json::escaped(closing + "\n\n")) {}

Tags::Tags()
    : tags_{{"<think>", "</think>"},
            {"<thinking>", "</thinking>"},
            {"<reasoning>", "</reasoning>"},
            {"<thought>", "</thought>"},
            {"<seed:think>", "</seed:think>"},
            {"[THINK]", "[/THINK]"},                      // Magistral
            {"◁think▷", "◁/think▷"},                      // Kimi
            {"<|channel>thought", "<channel|>"},          // Gemma
            {"<|channel|>analysis<|message|>", "<|end|>", // gpt-oss
             "<|start|>assistant<|channel|>final<|message|>"}} {}

Tags::Tags(std::string_view name) {
    if (const std::size_t dots = name.find("..."); dots != std::string_view::npos) {
        const std::string_view opening = trim(name.substr(0, dots));
        const std::string_view closing = trim(name.substr(dots + 3));
        // A closing tag inside the text is spoilt by a space before its last character.
        require(!opening.empty() && !closing.empty() && first_utf8(closing).size < closing.size() &&
                    printable(name) == name,
                fmt::format("'{}' is not a pair of tags; give it as in: [THINK]...[/THINK]", name));
        tags_.emplace_back(opening, closing);
        return;
    }
    const auto fits = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-:.", {&c, 1});
    };
    require(!name.empty() && std::ranges::all_of(name, fits),
            fmt::format(
                "'{}' is not a tag name; give it as in: think, or a pair as in: [THINK]...[/THINK]",
                name));
    tags_.emplace_back(fmt::format("<{}>", name), fmt::format("</{}>", name));
}

[[gnu::noinline]] void TagReader::feed(std::string_view text, std::span<const Tag> tags,
                                       bool starts_open, Split out) {
    while (!text.empty() && state_ != State::answer) {
        if (after_tag_) {
            const Character first = json::first_character(text);
            after_tag_ = is_line_break(first.code);
            text.remove_prefix(after_tag_ ? first.size : 0);
        } else if (state_ == State::inside) {
            text = read_inside(text, tags, out);
        } else {
            text = read_outside(text, tags, starts_open, out);
        }
    }
    out.answer.append(text);
}

[[gnu::noinline]] TagReader TagReader::fork() const {
    TagReader other;
    other.held_ = json::escaped(other.candidate_ = candidate_);
    other.open_tag_ = open_tag_;
    other.closed_tag_ = closed_tag_;
    other.state_ = state_;
    other.saw_block_ = saw_block_;
    return other;
}

[[gnu::noinline]] void TagReader::release(bool starts_open, Split out) {
    if (state_ == State::outside && !held_.empty()) {
        give_up_opening({}, starts_open, out);
    }
    out.reasoning.append(held_);
    held_.clear();
    candidate_.clear();
}

std::string_view TagReader::read_outside(std::string_view text, std::span<const Tag> tags,
                                         bool starts_open, Split out) {
    const auto [code, size] = json::first_character(text);
    Match found;
    if (!candidate_.empty() || !is_space(code)) {
        found = match(candidate_ += to_utf8(code), tags, &Tag::opening);
        const std::string_view trailer =
            closed_tag_ != nullptr ? closed_tag_->trailer : std::string_view();
        if (candidate_ == trailer) {
            pass_tag(State::outside, nullptr);
            return text.substr(size);
        }
        if (!found.possible && !trailer.starts_with(candidate_)) {
            give_up_opening(tags, starts_open, out);
            return text;
        }
    }
    held_ += text.substr(0, size);
    if (found.whole != nullptr) {
        pass_tag(State::inside, found.whole);
    }
    return text.substr(size);
}

std::string_view TagReader::read_inside(std::string_view text, std::span<const Tag> tags,
                                        Split out) {
    tags = open_tag_ != nullptr ? std::span(open_tag_, 1) : tags;
    if (candidate_.empty()) {
        const std::size_t plain = before_closing(text, tags);
        out.reasoning.append(text.substr(0, plain));
        if (text.remove_prefix(plain); text.empty()) {
            return text;
        }
    }
    const auto [code, size] = json::first_character(text);
    held_ += text.substr(0, size);
    Match found = match(candidate_ += to_utf8(code), tags, &Tag::closing);
    // The real closing tag may have begun inside what looked like one.
    for (; !found.possible; found = match(candidate_, tags, &Tag::closing)) {
        const std::size_t first = json::first_character(held_).size;
        out.reasoning.append(std::string_view(held_).substr(0, first));
        held_.erase(0, first);
        candidate_.erase(0, first_utf8(candidate_).size);
    }
    if (found.whole != nullptr) {
        pass_tag(State::outside, found.whole);
    }
    return text.substr(size);
}

void TagReader::give_up_opening(std::span<const Tag> tags, bool starts_open, Split out) {
    const std::string held = std::exchange(held_, {});
    candidate_.clear();
    if (!starts_open || saw_block_) {
        state_ = State::answer;
        out.answer.append(held);
        return;
    }
    pass_tag(State::inside, nullptr);
    std::string_view text = held;
    while (!text.empty() && is_line_break(json::first_character(text).code)) {
        text.remove_prefix(json::first_character(text).size);
    }
    // What is held may be the start of the closing tag, and is never all of it.
    for (after_tag_ = text.empty(); !text.empty() && !tags.empty();) {
        text = read_inside(text, tags, out);
    }
    out.reasoning.append(text);
}

void TagReader::pass_tag(State next, const Tag* tag) {
    held_.clear();
    candidate_.clear();
    (next == State::inside ? open_tag_ : closed_tag_) = tag;
    state_ = next;
    // Bedrock wraps each chunk in tags, and a later block may well start with a new paragraph.
    after_tag_ = next != State::inside || !saw_block_;
    saw_block_ = true;
}

void TagWriter::write(std::string_view text, const Tag& tag, Buffer& out) {
    if (!std::exchange(open_, true)) {
        out.append(tag.written_opening);
    }
    write_inside(text, tag, out);
}

void TagWriter::write_inside(std::string_view text, const Tag& tag, Buffer& out) {
    while (!text.empty()) {
        if (candidate_.empty()) {
            const std::size_t plain = before_closing(text, {&tag, 1});
            out.append(text.substr(0, plain));
            if (text.remove_prefix(plain); text.empty()) {
                break;
            }
        }
        const auto [code, size] = json::first_character(text);
        // A whole closing tag would end the block early, so it is spoilt by a space.
        if ((candidate_ += to_utf8(code)) == tag.closing) {
            out.append(" ");
            candidate_ = to_utf8(code);
        }
        while (!tag.closing.starts_with(candidate_)) {
            candidate_.erase(0, first_utf8(candidate_).size);
        }
        out.append(text.substr(0, size));
        text.remove_prefix(size);
    }
}

void TagWriter::close(const Tag& tag, Buffer& out) {
    if (std::exchange(open_, false)) {
        out.append(tag.written_closing);
        candidate_.clear();
    }
}

} // namespace ra::chat
