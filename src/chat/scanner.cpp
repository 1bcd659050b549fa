#include "chat/scanner.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

// After this many misses in a row, only two texts in so many use the memo: one to be learnt, and
// the next to match it.
constexpr std::uint64_t patience = 16;

} // namespace

Scanner::Scanner(bool memo) : memo_(memo) {
    std::ranges::transform(entries_, recent_.begin(), [](Entry& entry) { return &entry; });
}

json::Flaw Scanner::scan_other(std::string_view text) {
    const bool use_memo = memo_ && text.size() <= json::Shape::max_size &&
                          (misses_in_a_row_ < patience || misses_in_a_row_ % patience < 2);
    for (std::size_t rank = 1; use_memo && rank < capacity; ++rank) {
        if (recent_[rank]->shape.adopt(text)) {
            promote(rank);
            return hit();
        }
    }
    ++misses_in_a_row_;

    // An entry that remembers nothing is used again, so that large texts share one set of nodes.
    const auto* spare =
        std::ranges::find_if(recent_.begin(), recent_.end() - 1,
                             [](const Entry* entry) { return entry->shape.forgotten(); });
    promote(static_cast<std::size_t>(spare - recent_.begin()));
    Entry& entry = *recent_[0];
    entry.shape.forget();
    const json::Flaw flaw = walker_.walk(text, entry.shape.document);
    if (!flaw) {
        entry.outline.read(entry.shape.document.root());
        if (use_memo) {
            entry.shape.remember();
        }
    }
    return flaw;
}

void Scanner::promote(std::size_t rank) {
    for (; rank > 0; --rank) {
        std::swap(recent_[rank], recent_[rank - 1]);
    }
}

} // namespace ra::chat
