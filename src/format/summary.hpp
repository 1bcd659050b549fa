#pragma once

#include "format/format.hpp"
#include "format/tool_calls.hpp"

#include <bitset>
#include <vector>

namespace ra::format {

// One line of figures for each request or response.
class Summary final : public Format {
public:
    explicit Summary(const Context& context) : output_(context.output) {}

    void start(std::string_view name, bool live) override;
    void on_read(Duration now) override;
    std::optional<Duration> on_pause(Duration now) override;
    void on_retry(unsigned attempt, unsigned attempts) override;
    std::string_view on_step(const chat::Step& step, Edits& edits) override;

private:
    struct Tally {
        std::bitset<chat::no_source> sources;
        std::uint64_t reasoning_bytes = 0;
        std::uint64_t content_bytes = 0;
        std::vector<ToolCalls> tool_calls;
        std::optional<Duration> first_byte;
        std::optional<Duration> first_reasoning;
        std::optional<Duration> first_content;
        Duration longest_gap{};
    };

    void on_delta(const chat::Delta& delta, const chat::Reply& reply) override;
    void on_end(const chat::Reply& reply) override;
    std::string sources_json() const;
    std::string times_json() const;

    Output& output_;
    Buffer field_text_;
    std::string file_;
    bool timed_ = false;
    Tally tally_;
    std::optional<Duration> last_read_;
};

} // namespace ra::format
