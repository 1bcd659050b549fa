#pragma once

#include "chat/interpreter.hpp"
#include "chat/planner.hpp"
#include "chat/settings.hpp"

namespace ra::chat {

// Applies one rule to one message after another: each is interpreted, and its edits are planned.
class Rewriter {
public:
    explicit Rewriter(const Settings& settings) : settings_(settings), planner_(settings) {}

    void choose_rule(Direction direction, std::string_view model);

    // Each fills in the delta. If the mode would lose text, the message is left alone, and the
    // reason is returned.
    std::string_view rewrite_piece(Delta& delta, ExtractState& state, InlineState& writing,
                                   Edits& edits) {
        // A block that follows one of ours may be its mirror, so it is lifted like any other.
        return rewrite(delta, state, writing, writing.wrote ? after_block_ : extraction_, edits);
    }
    // `drawn` is the source of the deltas beside it, if there are any.
    std::string_view rewrite_whole(Delta& delta, Source source_field, Edits& edits);

private:
    std::string_view rewrite(Delta& delta, ExtractState& state, InlineState& writing,
                             const Extraction& extraction, Edits& edits);
    bool would_lose_text(Delta& delta, const ExtractState& state, const Extraction& extraction);

    const Settings& settings_;
    Interpreter interpreter_;
    Planner planner_;
    Direction direction_ = Direction::response;
    Rule rule_;
    Extraction extraction_;
    Extraction after_block_;
};

} // namespace ra::chat
