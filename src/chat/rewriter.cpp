#include "chat/rewriter.hpp"

namespace ra::chat {

[[gnu::noinline]] void Rewriter::choose_rule(Direction direction, std::string_view model) {
    const bool response = direction == Direction::response;
    direction_ = direction;
    rule_ = (response ? settings_.response : settings_.request).for_model(model);
    extraction_ = {};
    if (settings_.shows_text || rule_.mode == Mode::strip ||
        (settings_.extract && rule_.mode != Mode::off)) {
        // What a mode itself would write is left where it is.
        const Mode writes = settings_.shows_text ? Mode::off : rule_.mode;
        extraction_.starts_open = response && settings_.starts_open;
        extraction_.tags =
            settings_.tags.all().subspan(writes == Mode::tags && !extraction_.starts_open ? 1 : 0);
        extraction_.parts = writes != Mode::parts;
        extraction_.flattens = response;
    }
}

bool Rewriter::rewrite_whole(Delta& delta, Source drawn, Edits& edits) {
    const bool from_model =
        direction_ == Direction::response || delta.message[MessageKey::role].is("assistant");
    Extraction extraction = from_model ? extraction_ : Extraction();
    extraction.starts_open = extraction.starts_open && drawn >= Source::parts;
    Reading reading;
    Writing writing;
    return rewrite(delta, reading, writing, extraction, edits);
}

bool Rewriter::rewrite(Delta& delta, Reading& reading, Writing& writing,
                       const Extraction& extraction, Edits& edits) {
    const bool has_place = settings_.shows_text || Planner::has_place(delta.message, rule_.mode);
    if (!has_place && would_lose_text(delta, reading, extraction)) [[unlikely]] {
        return false;
    }
    const Source drawn = reading.drawn;
    interpreter_.read(delta, reading, extraction);
    if (!has_place) [[unlikely]] {
        reading.drawn = drawn; // text that is not passed on makes no later source a repeat
    }
    if (!settings_.read_only) {
        planner_.plan(delta, rule_, writing, edits);
    } else if (settings_.shows_text && rule_.mode == Mode::strip) {
        delta.reasoning = {};
    }
    return true;
}

// Reads copies, so that the stream's state stays as it is if the message does.
[[gnu::noinline]] bool Rewriter::would_lose_text(Delta delta, Reading reading,
                                                 const Extraction& extraction) {
    interpreter_.read(delta, reading, extraction);
    return Planner::needs_place(delta, rule_.mode);
}

} // namespace ra::chat
