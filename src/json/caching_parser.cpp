#include "json/caching_parser.hpp"

#include <algorithm>

namespace ra::json {
namespace {

constexpr std::size_t max_bytes_kept = std::size_t{1} << 20;
// Caching a shape costs more than a parse. Once misses outnumber hits by this much, only a sample
// of them is cached, until hits come back.
constexpr std::int64_t miss_budget = 16;
constexpr std::uint64_t misses_per_sample = 32;

} // namespace

[[gnu::noinline]] bool CachingParser::match_successor(std::string_view text) {
    const auto& successors = current_->successors;
    const auto* const found = std::ranges::find_if(successors, [&](Entry* successor) {
        return successor != nullptr && net_misses_ < miss_budget && successor->shape.match(text);
    });
    if (found != successors.end()) {
        move_to(**found);
        return true;
    }
    return !current_->repeats && (current_->repeats = current_->shape.match(text));
}

[[gnu::noinline]] ParseError CachingParser::miss(std::string_view text) {
    ++serial_;
    const ParseError error = parser_.parse(text, uncached_.shape.document);
    if (!error) {
        worth_caching(text) ? cache() : move_to(uncached_);
    }
    return error;
}

bool CachingParser::worth_caching(std::string_view text) {
    const auto hits = static_cast<std::int64_t>(hits_ - std::exchange(hits_counted_, hits_));
    net_misses_ = std::clamp<std::int64_t>(net_misses_ + 1 - hits, -miss_budget, 2 * miss_budget);
    return caches_ && text.size() <= Shape::max_size &&
           (net_misses_ < miss_budget || ++misses_ % misses_per_sample == 0);
}

void CachingParser::cache() {
    if (bytes_kept_ > max_bytes_kept) {
        entries_.clear();
        bytes_kept_ = 0;
        current_ = &uncached_;
    }
    const Document& document = uncached_.shape.document;
    const auto [place, added] = entries_.try_emplace(Shape::hash_of(document));
    Entry& entry = place->second;
    bytes_kept_ += added ? sizeof entry + Shape::max_size / 4 + document.text.size() +
                               4 * sizeof(Node) * document.nodes.size()
                         : 0;
    entry.shape.remember(document);
    entry.notes.reset();
    entry.has_lines =
        find_line_end(document.text.data(), end_of(document.text)) != end_of(document.text);
    move_to(entry);
}

void CachingParser::move_to(Entry& entry) {
    if (current_ != &uncached_ && &entry != &uncached_ && current_ != &entry) {
        auto& successors = current_->successors;
        auto* const known = std::find(successors.begin(), successors.end() - 1, &entry);
        *known = &entry;
        std::rotate(successors.begin(), known, known + 1);
    }
    current_ = &entry;
}

} // namespace ra::json
