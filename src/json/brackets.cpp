#include "json/brackets.hpp"

#include "base/search.hpp"

namespace ra::json {

std::size_t BracketMatcher::feed(std::string_view text) {
    std::size_t at = in_string_ ? 0 : text.size() - trim_front(text).size();
    while (at < text.size() && damage_ == Damage::none) {
        if (in_string_ && !escaping_) {
            const Block block = load_block(&text[at]);
            const unsigned stops = lane_bits((block == '"') | (block == '\\'));
            at += static_cast<std::size_t>(std::countr_zero(stops | 1U << sizeof block));
            if (stops == 0 || at >= text.size()) {
                continue;
            }
        }
        const char c = text[at++];
        if (in_string_) {
            in_string_ = escaping_ || c != '"';
            escaping_ = !escaping_ && c == '\\';
        } else if (c == '{' || c == '[') {
            enter(c);
        } else if (is_space(c)) {
            continue;
        } else if (depth_ == 0) {
            damage_ = Damage::misplaced;
        } else if ((c == '}' || c == ']') && --depth_ == 0) {
            return at;
        } else {
            in_string_ = c == '"';
            last_ = c;
        }
    }
    return text.size();
}

void BracketMatcher::feed_all(std::string_view text) {
    while (!text.empty()) {
        text.remove_prefix(feed(text));
    }
}

void BracketMatcher::end_line() {
    if (in_string_ && damage_ == Damage::none) {
        damage_ = Damage::open_string;
    }
}

void BracketMatcher::enter(char bracket) {
    if (depth_ > 0 && !(in_array_[depth_ - 1] ? last_ == '[' || last_ == ',' : last_ == ':')) {
        damage_ = Damage::misplaced;
    } else if (depth_ == max_depth) {
        damage_ = Damage::depth;
    } else {
        in_array_[depth_++] = bracket == '[';
        last_ = bracket;
    }
}

bool is_unfinished(std::string_view text) {
    BracketMatcher brackets;
    brackets.feed(text);
    return brackets.open() && brackets.damage() == BracketMatcher::Damage::none;
}

} // namespace ra::json
