#pragma once

// Changes to JSON as edits of its text, which keep the commas right and the layout as it was.

#include "base/edits.hpp"
#include "json/document.hpp"

#include <string_view>
#include <vector>

namespace ra::json {

// Makes a value the string with this escaped text.
void set_string(Edits& edits, Value value, std::string_view text);

// Adds a first element to an array. At least one of its elements, if it has any, must stay.
void prepend_element(Edits& edits, Value array, std::string_view element);

// The whitespace that would go before a new sibling of `child`.
std::string_view spacing_beside(Value child);

// Removes members or elements, given in the order of the text.
void remove_children(Edits& edits, const std::vector<Value>& children);

// Removes and adds the members of one object: removals first, then additions, then finish().
class ObjectEditor {
public:
    void start(Value object, Edits& edits) {
        object_ = object;
        edits_ = &edits;
        filled_ = false;
    }

    void remove(Value member) { removed_.push_back(member); }

    // Adds a member after `anchor`, or last if that is absent. If the anchor is being removed, the
    // new member takes its place, so that a rename changes the key alone.
    void add_string(Value anchor, std::string_view key, std::string_view text) {
        add(anchor, key, "\"", text);
    }
    void add_json(Value anchor, std::string_view key, std::string_view json) {
        add(anchor, key, "", json);
    }

    void finish() {
        if (!removed_.empty()) {
            apply_removals();
        }
    }

private:
    void add(Value anchor, std::string_view key, std::string_view quote, std::string_view value);
    void apply_removals();

    Value object_;
    Edits* edits_ = nullptr;
    std::vector<Value> removed_;
    bool filled_ = false; // The object was empty, and has been given a member.
};

} // namespace ra::json
