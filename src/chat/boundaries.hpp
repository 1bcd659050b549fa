#pragma once

// These functions decide which reply a body or chunk belongs to.

#include "chat/reply.hpp"
#include "framing/frame.hpp"

namespace ra::chat {

// A body or chunk, and how it arrived.
struct Chunk {
    const Body& body;
    framing::Framing framing;
    json::Value error; // This is absent unless the body reports an error.
    bool opens_input;
};

bool is_response(const Chunk& chunk, const Reply& open);

// Logs have no end mark, and some streams neither, so the chunks must show where one ends.
bool starts_new_reply(const Chunk& chunk, const Reply& open);

// Notes what starts_new_reply() compares the next chunk with.
void remember_chunk(const Body& body, Reply::LastChunk& last);

// The kind of response that the chunk starts.
Reply::Kind kind_of(const Chunk& chunk);

} // namespace ra::chat
