#include "chat/scanner.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

constexpr std::size_t max_bytes_kept = std::size_t{1} << 20;
// A miss that learns costs more than a plain walk. Past this debt, few do, until hits repay it.
constexpr std::int64_t miss_budget = 16;
constexpr std::uint64_t misses_per_sample = 32;

} // namespace

[[gnu::noinline]] bool CachingParser::adopt_successor(std::string_view text, bool whole) {
    const auto& successors = current_->successors;
    const auto* const found = std::ranges::find_if(successors, [&](Entry* successor) {
        return successor != nullptr && net_misses_ < miss_budget &&
               successor->shape.match(text, whole);
    });
    if (found != successors.end()) {
        move_to(**found);
    }
    return found != successors.end();
}

[[gnu::noinline]] json::ParseError CachingParser::walk(std::string_view text) {
    if (const json::ParseError parse_error = parser_.parse(text, walked_.shape.document)) {
        return parse_error; // such as a "ping", after which the last shape is still the likeliest
    }
    if (worth_learning(text)) {
        learn();
    } else {
        move_to(walked_);
        walked_.outline.read(walked_.shape.document.root());
    }
    return {};
}

bool CachingParser::worth_learning(std::string_view text) {
    const auto repaid = static_cast<std::int64_t>(hits_ - std::exchange(hits_counted_, hits_));
    net_misses_ = std::clamp<std::int64_t>(net_misses_ + 1 - repaid, -miss_budget, 2 * miss_budget);
    return memo_ && text.size() <= json::Shape::max_size &&
           (net_misses_ < miss_budget || ++misses_ % misses_per_sample == 0);
}

void CachingParser::learn() {
    if (bytes_kept_ > max_bytes_kept) {
        entries_.clear();
        bytes_kept_ = 0;
        current_ = &walked_;
    }
    const json::Document& document = walked_.shape.document;
    const auto [place, added] = entries_.try_emplace(json::Shape::hash_of(document));
    Entry& entry = place->second;
    bytes_kept_ += added ? sizeof entry + json::Shape::max_size / 4 + document.text.size() +
                               4 * sizeof(json::Node) * document.nodes.size()
                         : 0;
    entry.shape.remember(document);
    entry.has_lines =
        find_line_end(document.text.data(), end_of(document.text)) != end_of(document.text);
    entry.outline.read(entry.shape.document.root());
    move_to(entry);
    body().each_of_envelope([&](json::Value value) { entry.shape.watch(value); });
}

void CachingParser::move_to(Entry& entry) {
    ++envelope_;
    if (current_ != &walked_ && &entry != &walked_ && current_ != &entry) {
        auto& successors = current_->successors;
        auto* const known = std::find(successors.begin(), successors.end() - 1, &entry);
        *known = &entry;
        std::rotate(successors.begin(), known, known + 1);
    }
    current_ = &entry;
}

} // namespace ra::chat
