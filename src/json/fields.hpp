#pragma once

// Quick access to the members of an object whose names are in a table.

#include "json/document.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <utility>

namespace ra::json {

// One of the names in a table. A name that is not there does not compile.
template <const auto& Names> struct Key {
    consteval Key(const char* name)
        : index(static_cast<std::size_t>(std::ranges::find(Names, name) - Names.begin())) {
        if (index == Names.size()) {
            throw std::logic_error("the key is not in its table");
        }
    }
    constexpr explicit Key(std::size_t row) : index(row) {}

    std::string_view name() const { return Names[index]; }
    constexpr std::uint32_t bit() const { return 1U << index; }

    std::size_t index;
};

// Where the named members are in an object. That depends on keys and nesting alone, so it holds
// for every text of the same shape.
template <const auto& Names> class FieldIndex {
public:
    FieldIndex() = default;
    explicit FieldIndex(Value object) {
        for (const Value member : object) {
            if (const std::size_t row = row_of(member.key()); row < count) {
                repeats_ = repeats_ || last_[row] != 0;
                rows_ |= 1U << row;
                last_[row] = static_cast<std::uint32_t>(member.node() - object.node());
            }
        }
    }

    // Counts the nodes from the object to the last member of that name. 0 means that there is none.
    std::uint32_t operator[](Key<Names> key) const { return last_[key.index]; }
    bool repeats() const { return repeats_; }
    // Each row that has a member has its bit set.
    std::uint32_t rows() const { return rows_; }
    static bool knows(std::string_view key) { return row_of(key) < count; }

private:
    static constexpr std::size_t count = Names.size();
    static_assert(count < 32);

    static std::size_t row_of(std::string_view key) {
        const std::size_t row = find(key, std::make_index_sequence<count>());
        if (row == count && has_escape(key)) [[unlikely]] {
            return find(unescaped(key), std::make_index_sequence<count>());
        }
        return row;
    }

    // The search is unrolled, so that each comparison has a constant length.
    template <std::size_t... Rows>
    static std::size_t find(std::string_view key, std::index_sequence<Rows...> /*rows*/) {
        std::size_t found = count;
        static_cast<void>(((is_word(key, Names[Rows]) && (found = Rows, true)) || ...));
        return found;
    }

    std::array<std::uint32_t, count> last_{};
    std::uint32_t rows_ = 0;
    bool repeats_ = false;
};

// An object, which may be absent, together with its index.
template <const auto& Names> class Fields {
public:
    Fields() = default;
    Fields(Value object, const FieldIndex<Names>& index) : object_(object), index_(&index) {}

    Value object() const { return object_; }
    bool repeats() const { return index_->repeats(); }

    Value last(Key<Names> key) const { return object_.descendant((*index_)[key]); }

    // Of a repeated key, this is the last non-empty string, or else the last value that is not
    // null.
    [[gnu::always_inline]] Value operator[](Key<Names> key) const {
        const Value found = last(key);
        return found && repeats() ? best(key) : found;
    }

    // Whether the test holds for any key that has a member, of the rows whose bits are in `rows`.
    template <class Test> bool any_key(std::uint32_t rows, Test test) const {
        for (rows &= index_->rows(); rows != 0; rows &= rows - 1) {
            if (test(Key<Names>(static_cast<std::size_t>(std::countr_zero(rows))))) {
                return true;
            }
        }
        return false;
    }

    // Visits each member of that name.
    template <class Visit> void each(Key<Names> key, Visit visit) const {
        if (last(key)) {
            repeats() ? each_copy(key, visit) : visit(last(key));
        }
    }

private:
    template <class Visit> [[gnu::noinline]] void each_copy(Key<Names> key, Visit visit) const {
        for (const Value member : object_) {
            if (member.has_key(key.name())) {
                visit(member);
            }
        }
    }

    [[gnu::noinline]] Value best(Key<Names> key) const {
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

    static constexpr FieldIndex<Names> no_members{};

    Value object_;
    const FieldIndex<Names>* index_ = &no_members;
};

} // namespace ra::json
