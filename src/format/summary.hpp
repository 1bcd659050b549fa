#pragma once

#include "format/format.hpp"
#include "format/tool_calls.hpp"
#include "format/usage.hpp"

#include <bitset>
#include <vector>

namespace ra::format {

// One line of figures for each request or response.
class Summary final : public View {
public:
    explicit Summary(Output& output) : output_(output) {}

    void start(const Input& input) override;
    void on_read(Duration now) override;
    std::optional<Duration> on_pause(Duration now) override;
    void on_retry(unsigned attempt, unsigned attempts) override;
    void on_body(const chat::Body& body, const chat::Reply& reply) override;
    void on_delta(const chat::Delta& delta, const chat::Reply& reply, std::size_t slot) override;
    void on_end(const chat::Reply& reply) override;
    std::string heartbeat() const override { return "\n"; }

private:
    struct Tally {
        std::bitset<static_cast<std::size_t>(chat::Source::none)> sources;
        std::uint64_t reasoning_bytes = 0;
        std::uint64_t content_bytes = 0;
        std::vector<ToolCalls> tool_calls;
        Usage usage;
        std::optional<Duration> first_byte;
        std::optional<Duration> first_reasoning;
        std::optional<Duration> first_content;
        Duration longest_gap{};
    };

    std::string sources_json() const;
    std::string times_json() const;

    Output& output_;
    chat::Interpreter interpreter_;
    std::string file_;
    bool timed_ = false;
    Tally tally_;
    std::optional<Duration> last_read_;
};

} // namespace ra::format
