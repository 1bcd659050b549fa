#pragma once

#include "format/format.hpp"
#include "format/screen.hpp"
#include "format/tool_calls.hpp"
#include "format/usage.hpp"

#include <vector>

namespace ra::format {

// For people: the answer on the output, and all else on the screen.
class Text final : public View {
public:
    Text(Output& output, bool output_is_terminal, Screen screen)
        : output_(output), screen_(std::move(screen)), output_is_terminal_(output_is_terminal) {}

    void start(const Input& input) override;
    void finish(const chat::Pipeline& pipeline) override;
    void on_complaint(std::string_view lines) override {
        leave_output();
        screen_.note(lines);
    }
    void on_read(Duration now) override;
    void on_retry(unsigned attempt, unsigned attempts) override;
    std::optional<Duration> on_pause(Duration now) override;
    void on_body(const chat::Body& body, const chat::Reply& reply) override;
    void on_delta(const chat::Delta& delta, const chat::Reply& reply, std::size_t slot) override;
    void on_end(const chat::Reply& reply) override;
    bool announces_retries() const override { return true; }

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
    Usage usage_;
    json::Parser parser_;
    Phase phase_ = Phase::waiting;
    bool answer_mid_line_ = false;
    bool cursor_mid_line_ = false; // on a terminal that both write to
    std::string reconnecting_;
    Duration now_{};
    Duration thinking_since_{};
    std::optional<Duration> last_read_;
};

} // namespace ra::format
