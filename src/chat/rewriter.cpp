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
    extraction_.merges_up_to = settings_.shows_text || rule_.mode == Mode::parts
                                   ? Source::reasoning_details
                               : rule_.mode == Mode::tags ? Source::reasoning_content
                                                          : Source::reasoning;
    after_block_ = extraction_;
    after_block_.tags = extraction_.parts ? settings_.tags.all() : extraction_.tags;
}

std::string_view Rewriter::rewrite_whole(Delta& delta, Source source_field, Edits& edits) {
    const bool from_model =
        direction_ == Direction::response || delta.message[MessageKey::role].is("assistant");
    Extraction extraction =
        from_model ? extraction_ : Extraction{.merges_up_to = extraction_.merges_up_to};
    extraction.starts_open = extraction.starts_open && source_field == Source::none;
    ExtractState state;
    InlineState writing;
    return rewrite(delta, state, writing, extraction, edits);
}

std::string_view Rewriter::rewrite(Delta& delta, ExtractState& state, InlineState& writing,
                                   const Extraction& extraction, Edits& edits) {
    const std::string_view obstacle =
        settings_.shows_text ? "" : Planner::obstacle(delta.message, rule_.mode);
    if (!obstacle.empty() && would_lose_text(delta, state, extraction)) [[unlikely]] {
        return obstacle;
    }
    const Source source_field = state.source_field;
    interpreter_.read(delta, state, extraction);
    if (!obstacle.empty()) [[unlikely]] {
        state.source_field =
            source_field; // text that is not passed on makes no later source a repeat
        delta.merged = false;
    }
    if (!settings_.read_only) {
        planner_.plan(delta, rule_, writing, edits);
    } else if (settings_.shows_text && rule_.mode == Mode::strip) {
        delta.reasoning = {};
    }
    return {};
}

// Reads with a state of its own, so that the stream's stays as it is if the message does.
[[gnu::noinline]] bool Rewriter::would_lose_text(Delta& delta, const ExtractState& state,
                                                 const Extraction& extraction) {
    Delta trial = delta;
    ExtractState forked{
        state.tags.fork(), {}, std::max(state.source_field, Source::reasoning_details)};
    interpreter_.read(trial, forked, extraction);
    const bool would = Planner::has_work(trial, rule_.mode);
    delta = would ? trial : delta;
    return would;
}

} // namespace ra::chat
