#pragma once

#include "base/buffer.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <string>
#include <string_view>

namespace ra {

// Changes to a text, read in order of position. They may touch but never overlap.
class Edits {
public:
    struct Edit {
        std::size_t offset;
        std::size_t length;
        std::size_t text_offset;
        std::size_t text_length;
    };

    Edits() = default;
    explicit Edits(std::string_view text) : base_(text.data()) {}

    // Tells the edits that their text has moved.
    void rebase(std::string_view text) { base_ = text.data(); }
    void clear() {
        edits_.clear();
        texts_.clear();
    }

    // Puts the pieces in the place of `old`, a view into the text. An empty `old` inserts.
    template <class... Pieces>
    [[gnu::always_inline]] void replace(std::string_view old, const Pieces&... pieces) {
        const std::size_t text_offset = texts_.size();
        texts_.append(pieces...);
        add({static_cast<std::size_t>(old.data() - base_), old.size(), text_offset,
             texts_.size() - text_offset});
    }
    void erase(std::string_view old) { replace(old, ""); }

    // Adds the edits that were made on `part`, which is a view into the text.
    void merge(const Edits& other, std::string_view part) {
        for (const Edit& edit : other) {
            replace(part.substr(edit.offset, edit.length), other.text_of(edit));
        }
    }

    const Edit* begin() const {
        if (!std::exchange(sorted_, true)) {
            std::stable_sort(edits_.begin(), edits_.end(), goes_before);
        }
        return edits_.begin();
    }
    const Edit* end() const { return edits_.end(); }
    bool empty() const { return edits_.empty(); }
    std::size_t size() const { return edits_.size(); }
    std::string_view text_of(const Edit& edit) const {
        return {texts_.begin() + edit.text_offset, edit.text_length};
    }
    bool overlap() const {
        return std::adjacent_find(begin(), end(), [](const Edit& edit, const Edit& next) {
                   return edit.offset + edit.length > next.offset;
               }) != end();
    }
    std::size_t size_after(std::size_t size) const {
        for (const Edit& edit : edits_) {
            size += edit.text_length - edit.length;
        }
        return size;
    }

    // Hands `write` the edited text, as kept and new pieces in turn.
    template <class Write> void apply(std::string_view text, Write write) const {
        const char* kept = text.data();
        for (const Edit& edit : *this) {
            write(between(kept, text.data() + edit.offset));
            write(text_of(edit));
            kept = text.data() + edit.offset + edit.length;
        }
        write(between(kept, end_of(text)));
    }
    std::string applied(std::string_view text) const {
        std::string result;
        result.reserve(size_after(text.size()));
        apply(text, [&](std::string_view piece) { result += piece; });
        return result;
    }

private:
    [[gnu::always_inline]] void add(const Edit& edit) {
        Edit* slot = edits_.prepare(1);
        const Edit* const furthest = slot - std::min(edits_.size(), few);
        for (; slot != furthest && goes_before(edit, slot[-1]); --slot) {
            *slot = slot[-1];
        }
        sorted_ = sorted_ && (slot != furthest || slot == edits_.begin());
        *slot = edit;
        edits_.resize(edits_.size() + 1);
    }

    // At one offset, insertions keep the order in which they came, ahead of a replacement.
    static bool goes_before(const Edit& edit, const Edit& other) {
        return edit.offset < other.offset ||
               (edit.offset == other.offset && edit.length < other.length);
    }

    // Edits mostly come in order. One that is further out of place than this is left for a final
    // sort.
    static constexpr std::size_t few = 8;

    const char* base_ = nullptr;
    mutable Array<Edit> edits_;
    mutable bool sorted_ = true;
    Buffer texts_;
};

} // namespace ra
