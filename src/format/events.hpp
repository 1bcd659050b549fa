#pragma once

#include "format/format.hpp"
#include "format/tool_calls.hpp"
#include "format/usage.hpp"

#include <vector>

namespace ra::format {

// Server-sent events for a front end that knows no provider.
class Events final : public View {
public:
    explicit Events(Output& output) : output_(output) {}

    void finish(const chat::Pipeline& pipeline) override;
    void on_retry(unsigned attempt, unsigned attempts) override;
    void on_body(const chat::Body& body, const chat::Reply& reply) override;
    void on_delta(const chat::Delta& delta, const chat::Reply& reply, std::size_t slot) override;
    void on_end(const chat::Reply& reply) override;
    std::string heartbeat() const override { return "event: heartbeat\ndata: {}\n\n"; }
    bool announces_retries() const override { return true; }

private:
    struct Choice {
        std::string label; // a member that names the choice, unless it is the usual one
        json::PairJoiner reasoning;
        json::PairJoiner answer;
        ToolCalls tool_calls;
    };

    void write_text(std::string_view opening, std::string_view text, const Choice& choice);
    void write_event(std::string_view name, std::string_view data);
    void finish_choice(Choice& choice, bool complete, bool hit_limit);

    Output& output_;
    std::vector<Choice> choices_;
    Usage usage_;
};

} // namespace ra::format
