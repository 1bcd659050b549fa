#include "embedded/texts.hpp"

#include "chat/errors.hpp"
#include "framing/auto_framer.hpp"

namespace ra::embedded {
namespace {

using framing::Frame;
using framing::Handled;

class Probe final : public framing::FrameSink {
public:
    Handled on_frame(const Frame& frame, Edits& /*edits*/) override {
        const json::Value root =
            frame.kind == Frame::Kind::document ? frame.document.root : json::Value();
        look_at(root, frame.is_first);
        for (const json::Value element : root.elements()) {
            look_at(element, false);
        }
        return {};
    }

    Contents contents = Contents::other;

private:
    void look_at(json::Value value, bool alone) {
        outline_.read(value);
        const chat::Body body(value, outline_);
        if (body.is_request() || body.has_reply()) {
            contents = Contents::chat;
        } else if (chat::find_error(body) || (alone && chat::is_unwrapped_error(value))) {
            contents = std::max(contents, Contents::json_error);
        }
    }

    chat::Outline outline_;
};

class Relay final : public framing::FrameSink {
public:
    Relay(framing::FrameSink& sink, std::uint64_t line) : sink_(sink), line_(line) {}

    Handled on_frame(const Frame& frame, Edits& edits) override {
        Frame placed = frame;
        placed.line = line_;
        placed.is_embedded = true;
        Handled handled = sink_.on_frame(placed, edits);
        has_request = has_request || handled.is_request;
        return handled;
    }

    bool has_request = false;

private:
    framing::FrameSink& sink_;
    std::uint64_t line_;
};

} // namespace

Contents probe_text(std::string_view text, const Context& context) {
    constexpr std::size_t first_look = 2048; // The first event of a stream is mostly enough.
    Probe probe;
    framing::AutoFramer framer({probe, context.parser, context.settings.max_size}, {});
    Edits unused(text);
    text.remove_prefix(framer.read({text.substr(0, first_look)}, unused));
    if (probe.contents != Contents::chat) {
        framer.read({text, true}, unused);
    }
    return probe.contents;
}

bool read_text(std::string_view text, std::uint64_t line, bool continues, const Context& context,
               Edits& edits) {
    const chat::Settings& settings = context.settings;
    Relay relay(context.sink, line);
    framing::AutoFramer(
        {relay, context.parser, settings.max_size, settings.drop_comments, true, continues}, {})
        .read({text, true}, edits);
    return relay.has_request;
}

} // namespace ra::embedded
