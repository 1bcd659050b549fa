#pragma once

// Which reply a body or chunk belongs to.

#include "chat/reply.hpp"

#include <cstdint>

namespace ra::chat {

// How a body or chunk arrived, which says where its stream can end.
enum class Framing : std::uint8_t {
    event,  // in an event stream, which has its own end mark
    record, // in a log or array, where only the chunks themselves show it
    alone,  // with no place after it for an added chunk
};

struct Arrival {
    const Body& body;
    Framing carrier;
    json::Value error; // if it reports one
    bool opens_input;
};

bool is_response(const Arrival& arrival, const Reply& open);

// Logs have no end mark, and some streams neither, so the chunks must show where one ends.
bool starts_new_reply(const Arrival& arrival, const Reply& open);

// Notes what starts_new_reply() compares the next chunk with.
void remember_chunk(const Body& body, Reply::LastChunk& last);

// Of the response that it starts.
Reply::Kind kind_of(const Arrival& arrival);

} // namespace ra::chat
