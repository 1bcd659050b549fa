#pragma once

#include "format/format.hpp"
#include "format/tool_calls.hpp"

#include <vector>

namespace ra::format {

// Shows a reply to a person: the answer goes to the output, and all else to the screen.
class Text final : public Format {
public:
    explicit Text(const Context& context)
        : output_(context.output), screen_(context.screen, context.terminal),
          output_is_terminal_(context.terminal.shows_output) {}

    void start(std::string_view name, bool live) override;
    void finish(const chat::Progress& progress, const chat::Diagnostics& diagnostics) override;
    void on_stderr(std::string_view lines) override {
        leave_output();
        screen_.note(lines);
    }
    void on_read(Duration now) override;
    void on_retry(unsigned attempt, unsigned attempts) override;
    std::optional<Duration> on_pause(Duration now) override;
    void on_delta(const chat::Delta& delta, const chat::Reply& reply) override;
    void on_end(const chat::Reply& reply) override;

private:
    enum class Phase : std::uint8_t { waiting, thinking, answering, ended };

    // The first choice is shown as it comes, and any others after it.
    struct Choice {
        json::PairJoiner reasoning_halves;
        json::PairJoiner answer_halves;
        std::string reasoning;
        std::string answer;
        ToolCalls tool_calls;
    };

    void think(std::string_view escaped);
    void answer(std::string_view escaped);
    void stop_thinking();
    void leave_output();
    void end_choice(Choice& choice);
    std::string status() const;
    bool keeps_time() const { return timed_ && screen_.is_terminal(); }

    Output& output_;
    Screen screen_;
    bool output_is_terminal_;
    bool timed_ = false;
    std::vector<Choice> choices_;
    Phase phase_ = Phase::waiting;
    bool answer_mid_line_ = false;
    bool cursor_mid_line_ = false; // The answer has left the cursor of a shared terminal there.
    std::string reconnecting_;
    Duration now_{};
    Duration thinking_since_{};
    std::optional<Duration> last_read_;
};

} // namespace ra::format
