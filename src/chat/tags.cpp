#include "chat/tags.hpp"

#include "base/usage_error.hpp"
#include "json/strings.hpp"

#include <fmt/format.h>

#include <utility>

namespace ra::chat {
namespace {

// How much of the text comes before its first '<', plain or escaped.
std::size_t before_angle_bracket(std::string_view text) {
    std::size_t at = 0;
    while (at < text.size() && text[at] != '<') {
        if (text[at] != '\\') {
            ++at;
        } else if (const Character escape = json::first_character(text.substr(at));
                   escape.code != '<') {
            at += escape.size;
        } else {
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

Tag::Tag(std::string_view opening_text, std::string_view closing_text)
    : opening(opening_text), closing(closing_text), written_opening(json::escaped(opening + "\n")),
      written_closing(json::escaped(closing + "\n\n")) {}

Tags::Tags()
    : tags_{{"<think>", "</think>"},
            {"<thinking>", "</thinking>"},
            {"<reasoning>", "</reasoning>"},
            {"<thought>", "</thought>"}} {}

Tags::Tags(std::string_view name) : tags_{{fmt::format("<{}>", name), fmt::format("</{}>", name)}} {
    if (name.empty() || name.starts_with('/') ||
        name.find_first_of("<> ") != std::string_view::npos || printable(name) != name) {
        throw UsageError(fmt::format(
            "'{}' is not a tag name; give it without brackets or spaces, as in: think", name));
    }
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
        if (!found.possible) {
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
    if (candidate_.empty()) {
        const std::size_t plain = before_angle_bracket(text);
        out.reasoning.append(text.substr(0, plain));
        if (text.remove_prefix(plain); text.empty()) {
            return text;
        }
    }
    const auto [code, size] = json::first_character(text);
    const Match found = match(candidate_ += to_utf8(code),
                              open_tag_ != nullptr ? std::span(open_tag_, 1) : tags, &Tag::closing);
    if (!found.possible) {
        release(false, out);
        return text;
    }
    held_ += text.substr(0, size);
    if (found.whole != nullptr) {
        pass_tag(State::outside, nullptr);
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
    open_tag_ = tag;
    state_ = next;
    after_tag_ = true;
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
        if (matched_ == 0) {
            const std::size_t plain = before_angle_bracket(text);
            out.append(text.substr(0, plain));
            if (text.remove_prefix(plain); text.empty()) {
                break;
            }
        }
        const auto [code, size] = json::first_character(text);
        const std::string character = to_utf8(code);
        if (!std::string_view(tag.closing).substr(matched_).starts_with(character)) {
            matched_ = 0;
            continue;
        }
        // A whole closing tag would end the block early, so it is spoilt by a space.
        matched_ = code == '>' ? 0 : matched_ + character.size();
        out.append(code == '>' ? " " : "", text.substr(0, size));
        text.remove_prefix(size);
    }
}

void TagWriter::close(const Tag& tag, Buffer& out) {
    if (std::exchange(open_, false)) {
        out.append(tag.written_closing);
        matched_ = 0;
    }
}

} // namespace ra::chat
