#pragma once

#include "json/document.hpp"

#include <array>
#include <cstdint>
#include <utility>

namespace ra::json {

// Specialised for each enum of keys: their names, in the order of the enum.
template <class Key> inline constexpr std::array<std::string_view, 0> key_names{};

template <class Key> constexpr std::string_view name_of(Key key) {
    return key_names<Key>[static_cast<std::size_t>(key)];
}

// Which nodes of an object are the members that `Key` names. It depends on keys and nesting alone,
// so it holds for every text of the same shape.
template <class Key> class FieldIndex {
public:
    FieldIndex() = default;
    explicit FieldIndex(Value object) {
        for (const Value member : object) {
            const std::size_t slot = slot_of(member.key());
            if (slot < count) {
                repeats_ = repeats_ || last_[slot] != 0;
                last_[slot] = static_cast<std::uint32_t>(member.node() - object.node());
            }
        }
    }

    // Nodes from the object to the last member of that name, or 0.
    std::uint32_t operator[](Key key) const { return last_[static_cast<std::size_t>(key)]; }
    bool repeats() const { return repeats_; }

private:
    static constexpr std::size_t count = key_names<Key>.size();

    static std::size_t slot_of(std::string_view key) {
        const std::size_t slot = find(key, std::make_index_sequence<count>());
        if (slot == count && has_escape(key)) [[unlikely]] {
            return find(unescaped(key), std::make_index_sequence<count>());
        }
        return slot;
    }

    // Unrolled, so that each comparison is of a constant length.
    template <std::size_t... Slots>
    static std::size_t find(std::string_view key, std::index_sequence<Slots...> /*slots*/) {
        std::size_t found = count;
        static_cast<void>(((is_word(key, key_names<Key>[Slots]) && (found = Slots, true)) || ...));
        return found;
    }

    std::array<std::uint32_t, count> last_{};
    bool repeats_ = false;
};

// An object, or an absent one, with its known members at hand.
template <class Key> class Fields {
public:
    Fields(Value object, const FieldIndex<Key>& index) : object_(object), index_(&index) {}

    Value object() const { return object_; }
    bool repeats() const { return index_->repeats(); }

    Value last(Key key) const { return object_.descendant((*index_)[key]); }

    // Of a repeated key, the copy that says most; the last among equals.
    [[gnu::always_inline]] Value operator[](Key key) const {
        const Value found = last(key);
        return found && repeats() ? best(key) : found;
    }

    template <class Visit> void each(Key key, Visit visit) const {
        if (!last(key)) {
            return;
        }
        if (!repeats()) {
            visit(last(key));
            return;
        }
        each_copy(key, visit);
    }

private:
    template <class Visit> [[gnu::noinline]] void each_copy(Key key, Visit visit) const {
        for (const Value member : object_) {
            if (member.has_key(name_of(key))) {
                visit(member);
            }
        }
    }

    [[gnu::noinline]] Value best(Key key) const {
        const auto weight = [](Value value) {
            if (value.is_string()) {
                return value.is_empty() ? 1 : 3;
            }
            return !value || value.is_null() ? 0 : 2;
        };
        Value found;
        each(key, [&](Value copy) { found = weight(copy) >= weight(found) ? copy : found; });
        return found;
    }

    Value object_;
    const FieldIndex<Key>* index_;
};

} // namespace ra::json
