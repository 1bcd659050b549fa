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

    // Each fills in the delta, or returns false and leaves the message alone because its reasoning
    // would have no field to go to.
    bool rewrite_piece(Delta& delta, Reading& reading, Writing& writing, Edits& edits) {
        return rewrite(delta, reading, writing, extraction_, edits);
    }
    // `drawn` is the source of the deltas beside it, if there are any.
    bool rewrite_whole(Delta& delta, Source drawn, Edits& edits);

private:
    bool rewrite(Delta& delta, Reading& reading, Writing& writing, const Extraction& extraction,
                 Edits& edits);
    bool would_lose_text(Delta delta, Reading reading, const Extraction& extraction);

    const Settings& settings_;
    Interpreter interpreter_;
    Planner planner_;
    Direction direction_ = Direction::response;
    Rule rule_;
    Extraction extraction_;
};

} // namespace ra::chat
