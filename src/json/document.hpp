#pragma once

#include "base/array.hpp"
#include "base/text.hpp"
#include "json/strings.hpp"

#include <cstdint>
#include <string_view>

namespace ra::json {

inline constexpr std::size_t max_depth = 1024;
inline constexpr std::size_t max_text_size = 0xFFFFFFFF;

// Where one value stands in its text. Nodes are in the order of the text, a container before its
// children. Numbers that follow each other in an array share a node, to keep embeddings small.
struct Node {
    std::uint32_t start; // A member starts at its key, and an element at `begin`.
    std::uint32_t begin;
    std::uint32_t end;  // Only a scalar has this. A container finds its end when asked.
    std::uint32_t span; // The next sibling is this many nodes further on.
};

// A value in a document, or an absent one. It owns nothing.
class Value {
public:
    Value() = default;
    Value(const char* text, const Node* node) : text_(text), node_(node) {}

    explicit operator bool() const { return node_ != nullptr; }
    bool operator==(const Value& other) const { return node_ == other.node_; }
    const Node* node() const { return node_; }
    // Returns the value that many nodes further on. 0 gives an absent one.
    Value descendant(std::uint32_t nodes) const {
        return {text_, nodes != 0 ? node_ + nodes : nullptr};
    }

    bool is_object() const { return lead() == '{'; }
    bool is_array() const { return lead() == '['; }
    bool is_container() const { return is_object() || is_array(); }
    bool is_string() const { return lead() == '"'; }
    bool is_null() const { return lead() == 'n'; }
    bool is_true() const { return lead() == 't'; }
    bool is_boolean() const { return is_true() || lead() == 'f'; }
    bool is_number() const { return is_digit(lead()) || lead() == '-'; }
    bool has_children() const { return node_ != nullptr && node_->span > 1; }
    // Whether it is absent, null, "", [] or {}.
    bool is_empty() const {
        return !*this || is_null() ||
               (is_string() ? string().empty() : is_container() && !has_children());
    }

    // The text of a string, still escaped; nothing for any other value.
    std::string_view string() const {
        return is_string() ? between(text_ + node_->begin + 1, text_ + node_->end - 1)
                           : std::string_view();
    }
    bool is(std::string_view word) const { return spells(string(), word); }
    // The value's own bytes in the text.
    std::string_view raw() const {
        if (node_ == nullptr) {
            return {};
        }
        return between(begins_at(), is_container() ? container_end() : text_ + node_->end);
    }
    // A string's text, or any other value's spelling.
    std::string_view bare() const { return is_string() ? string() : raw(); }

    const char* begins_at() const { return text_ + node_->begin; }
    const char* member_begins_at() const { return text_ + node_->start; }

    // A member's key, still escaped; nothing for an element.
    std::string_view key() const {
        if (node_->start == node_->begin) {
            return {};
        }
        const char* quote = begins_at() - 2;
        while (*quote != '"') {
            --quote;
        }
        return between(member_begins_at() + 1, quote);
    }
    [[gnu::always_inline]] bool has_key(std::string_view word) const { return spells(key(), word); }

    // Returns the last member of that name, or an absent value.
    Value operator[](std::string_view word) const;

    // The value itself if it is an array, and else an absent one, which has no children.
    Value elements() const { return is_array() ? *this : Value(); }

    class Iterator;
    Iterator begin() const;
    Iterator end() const;

private:
    char lead() const { return node_ != nullptr ? *begins_at() : '\0'; }
    const char* container_end() const;

    const char* text_ = nullptr;
    const Node* node_ = nullptr;
};

// Steps through a container's children.
class Value::Iterator {
public:
    explicit Iterator(Value at) : at_(at) {}
    Value operator*() const { return at_; }
    Iterator& operator++() {
        at_.node_ += at_.node_->span;
        return *this;
    }
    bool operator==(const Iterator&) const = default;

private:
    Value at_;
};

inline Value::Iterator Value::begin() const {
    return Iterator({text_, node_ != nullptr ? node_ + 1 : nullptr});
}
inline Value::Iterator Value::end() const {
    return Iterator({text_, node_ != nullptr ? node_ + node_->span : nullptr});
}

[[gnu::always_inline]] inline Value Value::operator[](std::string_view word) const {
    Value found;
    for (const Value member : *this) {
        // The first letter rules out most keys before their end has to be found.
        const char first = member.member_begins_at()[1];
        if ((first == word.front() || first == '\\') && member.has_key(word)) {
            found = member;
        }
    }
    return found;
}

[[gnu::noinline]] inline const char* Value::container_end() const {
    Value last;
    for (const Value child : *this) {
        last = child;
    }
    const char* at = last ? end_of(last.raw()) : begins_at() + 1;
    while (is_space(*at)) {
        ++at;
    }
    return at + 1;
}

// A valid JSON object or array, and where its values are. It does not own the text.
struct Document {
    std::string_view text;
    Array<Node> nodes;

    Value root() const { return {text.data(), nodes.begin()}; }
};

} // namespace ra::json
