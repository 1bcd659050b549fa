#pragma once

#include "format/format.hpp"
#include "format/tool_calls.hpp"

#include <vector>

namespace ra::format {

// Server-sent events for a front end that knows no provider.
class Events final : public Format {
public:
    explicit Events(const Context& context) : output_(context.output) {}

    void finish(const chat::Progress& progress, const chat::Diagnostics& diagnostics) override;
    void on_retry(unsigned attempt, unsigned attempts) override;
    void on_delta(const chat::Delta& delta, const chat::Reply& reply) override;
    void on_end(const chat::Reply& reply) override;

private:
    struct Choice {
        std::string label; // This JSON member names the choice, unless that is the first.
        json::PairJoiner reasoning;
        json::PairJoiner answer;
        ToolCalls tool_calls;
    };

    void write_text(std::string_view opening, std::string_view text, const Choice& choice);
    void write_event(std::string_view name, std::string_view data);
    void finish_choice(Choice& choice, bool complete, bool hit_limit);

    Output& output_;
    std::vector<Choice> choices_;
};

} // namespace ra::format
