#include "json/editor.hpp"

#include <algorithm>

namespace ra::json {
namespace {

// Inside a container these stop at its brackets at the latest.
std::string_view space_before(const char* at) {
    const char* begin = at;
    while (is_space(begin[-1])) {
        --begin;
    }
    return between(begin, at);
}

std::string_view space_after(const char* at) {
    const char* end = at;
    while (is_space(*end)) {
        ++end;
    }
    return between(at, end);
}

bool follows_comma(std::string_view space) { return *(space.data() - 1) == ','; }

} // namespace

void set_string(Edits& edits, Value value, std::string_view text) {
    if (!value.is_string()) {
        edits.replace(value.raw(), "\"", text, "\"");
    } else if (value.string() != text) {
        edits.replace(value.string(), text);
    }
}

void prepend_element(Edits& edits, Value array, std::string_view element) {
    if (array.has_children()) {
        const Value first = *array.begin();
        edits.replace(point(first.begins_at()), element, ",", spacing_beside(first));
    } else {
        edits.replace(point(array.begins_at() + 1), element);
    }
}

std::string_view spacing_beside(Value child) {
    const std::string_view own = space_before(child.member_begins_at());
    if (!own.empty() || follows_comma(own)) {
        return own;
    }
    // A first child has no comma before it to show the style, as in {"a": 1, "b": 2}.
    const char* const next = end_of(space_after(end_of(child.raw())));
    return *next == ',' ? space_after(next + 1) : space_before(child.begins_at());
}

void remove_children(Edits& edits, const std::vector<Value>& children) {
    std::string_view opening;        // This whitespace stood before a removed first child.
    const char* new_first = nullptr; // This child is the first once that is gone.
    for (const Value child : children) {
        const char* const begin = child.member_begins_at();
        const char* const end = end_of(child.raw());
        const std::string_view space = space_before(begin);
        if (!follows_comma(space)) {
            opening = space;
        } else if (begin != new_first) {
            edits.erase(between(space_before(space.data() - 1).data(), end));
            continue;
        }
        if (const char* const next = end_of(space_after(end)); *next == ',') {
            new_first = end_of(space_after(next + 1));
            edits.erase(between(begin, new_first));
        } else {
            edits.erase(between(begin, end));
            if (!opening.empty()) {
                edits.erase(opening);
            }
        }
    }
}

void ObjectEditor::add(Value anchor, std::string_view key, std::string_view quote,
                       std::string_view value) {
    if (!anchor) {
        for (const Value member : object_) {
            anchor = member;
        }
    }
    if (!anchor) {
        edits_->replace(point(object_.begins_at() + 1), filled_ ? ",\"" : "\"", key, "\":", quote,
                        value, quote);
        filled_ = true;
    } else if (const auto removal = std::ranges::find(removed_, anchor);
               removal != removed_.end()) {
        removed_.erase(removal);
        edits_->replace(anchor.key(), key);
        if (quote.empty()) {
            edits_->replace(anchor.raw(), value);
        } else {
            set_string(*edits_, anchor, value);
        }
    } else {
        const std::string_view colon = between(end_of(anchor.key()), anchor.begins_at());
        edits_->replace(end_point(anchor.raw()), ",", spacing_beside(anchor), "\"", key, colon,
                        quote, value, quote);
    }
}

[[gnu::noinline, gnu::flatten]] void ObjectEditor::apply_removals() {
    std::ranges::sort(removed_, {}, &Value::node);
    remove_children(*edits_, removed_);
    removed_.clear();
}

} // namespace ra::json
