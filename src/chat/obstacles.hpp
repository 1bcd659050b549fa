#pragma once

// A message that a mode could only rewrite by losing something is left as it is, and reported.

#include "chat/delta.hpp"
#include "chat/rules.hpp"

namespace ra::chat {

// A field that holds a number, boolean, array or object is never overwritten.
inline bool can_hold_text(json::Value field) {
    return !field || field.is_string() || field.is_null();
}

// The field that a rename writes.
inline MessageKey field_of(Mode rename) {
    return rename == Mode::reasoning  ? MessageKey("reasoning")
           : rename == Mode::thinking ? MessageKey("thinking")
                                      : MessageKey("reasoning_content");
}

// Says what keeps a mode from writing reasoning into this message, or nothing.
std::string_view find_obstacle(const Message& message, Mode mode);

// An obstacle matters only if this is true.
bool has_reasoning_to_write(const Delta& delta, Mode mode);

} // namespace ra::chat
