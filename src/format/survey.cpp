#include "format/survey.hpp"

#include "chat/parts.hpp"

#include <numeric>

namespace ra::format {
namespace {

using chat::Source;
using json::Value;

// Signatures and encrypted reasoning lie at several depths, under a few names.
std::uint64_t count_signatures(Value container) {
    std::uint64_t count = 0;
    for (const Value child : container) {
        const bool is_signature =
            child.key().ends_with("signature") || child.has_key("reasoning_opaque") ||
            (child.has_key("data") && container["type"].string().ends_with("encrypted"));
        count += !child.string().empty() && is_signature     ? 1
                 : child.has_key("provider_specific_fields") ? 0 // It holds copies.
                                                             : count_signatures(child);
    }
    return count;
}

} // namespace

bool Survey::read_message(const chat::Delta& delta, Content& content,
                          std::span<const chat::Tag> tags) {
    const auto total = [&] { return std::reduce(bytes.begin(), bytes.end()); };
    const std::uint64_t before = total();
    for (Source source = 0; source < chat::source_fields.size(); ++source) {
        bytes[source] += json::unescaped_size(
            chat::source_fields[source].text(delta.message[chat::MessageKey(source)], block_));
    }
    for (const Value part : delta.message["content"].elements()) {
        for (const Value piece : chat::thinking_of(part)) {
            bytes[chat::from_parts] += json::unescaped_size(chat::text_of_piece(piece).string());
        }
        read_text(chat::text_of_part(part).string(), false, content, tags);
    }
    read_text(delta.message["content"].string(), delta.last, content, tags);
    signatures += count_signatures(delta.message.object());
    return total() > before;
}

void Survey::read_text(std::string_view text, bool last, Content& content,
                       std::span<const chat::Tag> tags) {
    constexpr std::size_t longest_tag = 64;
    block_.clear();
    answer_.clear();
    content.reader.feed(text, tags, false, {block_, answer_});
    if (last) {
        content.reader.release(false, {block_, answer_});
    }
    bytes[chat::from_tags] += json::unescaped_size(block_.view());
    if (content.has_tag) {
        return;
    }
    const std::string seen = content.tail + json::unescaped(text);
    for (const chat::Tag& tag : tags) {
        const std::size_t at = seen.find(tag.closing);
        // An opening tag in the midst of an answer is ordinary text, and so is its closing tag.
        if (contains(std::string_view(seen).substr(0, at), tag.opening)) {
            opening = content.reader.saw_block() ? tag.opening : opening;
            content.has_tag = true;
        } else if (at != std::string::npos) {
            before_closing += content.size - content.tail.size() + at;
            closing = tag.closing;
            content.has_tag = true;
        }
    }
    content.size += seen.size() - content.tail.size();
    content.tail = seen.substr(seen.size() - std::min(seen.size(), longest_tag));
}

} // namespace ra::format
