#pragma once

#include "chat/settings.hpp"
#include "framing/frame.hpp"

namespace ra::embedded {

struct Context {
    framing::FrameSink& sink;
    json::CachingParser& parser;
    const chat::Settings& settings;
};

// Finds the chat traffic inside a JSON record or a YAML file, or beside the messages of a body. Its
// frames go to the sink, and their edits are stored in the way in which the traffic was.
void search(const framing::Frame& frame, bool is_body, const Context& context, Edits& edits);

} // namespace ra::embedded
