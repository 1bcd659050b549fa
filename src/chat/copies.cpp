#include "chat/copies.hpp"

#include "json/strings.hpp"

#include <cstring>

namespace ra::chat {
namespace {

// A mirror that lags by more than this is sent twice, which loses nothing.
constexpr std::size_t max_lag = std::size_t{1} << 20;

std::string_view skip_space(std::string_view text) {
    for (Character next{}; !text.empty() && is_space((next = json::first_character(text)).code);) {
        text.remove_prefix(next.size);
    }
    return text;
}

// The text with its escapes resolved and its whitespace left out.
std::string squeezed(std::string_view text) {
    std::string result;
    while (!(text = skip_space(text)).empty()) {
        const auto [code, size] = json::first_character(text);
        // Half of a surrogate pair has no code, and keeps its spelling.
        result += code == replacement_character ? std::string(text.substr(0, size)) : to_utf8(code);
        text.remove_prefix(size);
    }
    return result;
}

// Takes the characters that two texts start with off both.
void skip_common(std::string_view& piece, std::string_view& sent) {
    while (true) {
        const std::string_view left = skip_space(piece);
        const std::string_view right = skip_space(sent);
        if (left.empty() || right.empty()) {
            return;
        }
        const auto [code, size] = json::first_character(left);
        const Character other = json::first_character(right);
        const bool same_spelling = right.starts_with(left.substr(0, size));
        if (!same_spelling && (code != other.code || code == replacement_character)) {
            return;
        }
        piece = left.substr(size);
        sent = right.substr(same_spelling ? size : other.size);
    }
}

} // namespace

bool is_blank(std::string_view text) { return skip_space(text).empty(); }

[[gnu::noinline]] bool is_copy(std::string_view text, std::string_view original) {
    if (text == original || is_blank(text)) {
        return true;
    }
    if (original.empty()) {
        return false;
    }
    const std::string needle = squeezed(text);
    const std::string haystack = squeezed(original);
    // Unlike std::string::find, memmem takes linear time.
    return memmem(haystack.data(), haystack.size(), needle.data(), needle.size()) != nullptr;
}

[[gnu::noinline]] std::string_view join(std::string_view first, std::string_view second,
                                        std::string& storage) {
    if (first.empty()) {
        return second;
    }
    if (is_copy(second, first)) {
        return first;
    }
    if (is_copy(first, second)) {
        return second;
    }
    return storage = std::string(first).append("\\n\\n").append(second);
}

std::string_view Transcript::add(std::size_t source, std::string_view piece) {
    if (source != leader_ && !piece.empty() && !sent_.empty() && !independent_[source]) {
        piece = without_repeat(source, piece);
    }
    if (piece.empty()) {
        return piece;
    }
    if (sent_.size() > max_lag + max_lag / 2) {
        forgotten_ += sent_.size() - max_lag;
        sent_.erase(0, sent_.size() - max_lag);
    }
    sent_ += piece;
    catch_up(leader_ = source);
    return piece;
}

[[gnu::noinline]] std::string_view Transcript::without_repeat(std::size_t source,
                                                              std::string_view piece) {
    if (positions_[source] < forgotten_) {
        independent_.set(source);
        return piece;
    }
    std::string_view rest = piece;
    std::string_view ahead = std::string_view(sent_).substr(positions_[source] - forgotten_);
    skip_common(rest, ahead);
    if (!is_blank(rest) && is_blank(ahead) && forgotten_ == 0 && rest.size() == piece.size()) {
        // Some servers send the whole text once more, with its signature.
        std::string_view again = piece;
        std::string_view all = sent_;
        skip_common(again, all);
        rest = is_blank(again) && is_blank(all) ? again : rest;
    }
    if (is_blank(rest)) {
        positions_[source] = forgotten_ + sent_.size() - ahead.size();
        return {};
    }
    if (is_blank(ahead)) {
        return rest;
    }
    independent_.set(source).set(leader_);
    return piece;
}

} // namespace ra::chat
