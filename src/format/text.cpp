#include "format/text.hpp"

#include "json/parser.hpp"

#include <fmt/format.h>

namespace ra::format {
namespace {

using namespace std::chrono_literals;

constexpr Duration long_silence = 5s;

std::int64_t seconds(Duration time) {
    return std::chrono::floor<std::chrono::seconds>(time).count();
}

// The result reads like "12 in, 34 out (20 reasoning)".
std::string describe_usage(std::string_view json) {
    const Buffer text(json);
    json::Document document;
    const json::Value usage =
        json::Parser().parse(text.view(), document) ? json::Value() : document.root();
    const auto count = [](json::Value value) { return value.is_number() ? value.raw() : "?"; };
    const json::Value nested = usage["completion_tokens_details"]["reasoning_tokens"];
    const auto reasoning =
        parse_count((nested ? nested : usage["reasoning_tokens"]).raw()).value_or(0);
    return fmt::format("{} in, {} out{}", count(usage["prompt_tokens"]),
                       count(usage["completion_tokens"]),
                       reasoning > 0 ? fmt::format(" ({} reasoning)", reasoning) : "");
}

} // namespace

void Text::start(std::string_view /*name*/, bool live) {
    timed_ = live;
    phase_ = Phase::waiting;
    reconnecting_.clear();
    last_read_.reset();
}

void Text::finish(const chat::Progress& /*progress*/, const chat::Diagnostics& /*diagnostics*/) {
    screen_.show("");
    screen_.flush();
}

void Text::on_read(Duration now) {
    now_ = now;
    last_read_ = now;
    reconnecting_.clear();
}

void Text::on_retry(unsigned attempt, unsigned attempts) {
    reconnecting_ = fmt::format("reconnecting ({}/{})", attempt, attempts);
    phase_ = Phase::waiting;
    last_read_.reset();
    if (!keeps_time()) {
        screen_.note(reconnecting_);
    }
}

std::optional<Duration> Text::on_pause(Duration now) {
    now_ = now;
    const std::string line = keeps_time() ? status() : "";
    if (!line.empty()) {
        leave_output();
    }
    screen_.show(line);
    screen_.flush();
    return keeps_time() ? std::optional<Duration>(250ms) : std::nullopt;
}

std::string Text::status() const {
    if (phase_ == Phase::ended) {
        return "";
    }
    if (last_read_ && now_ - *last_read_ >= long_silence) {
        return fmt::format("no data for {}s", seconds(now_ - *last_read_));
    }
    if (phase_ == Phase::waiting) {
        return reconnecting_.empty() ? fmt::format("waiting {}s", seconds(now_)) : reconnecting_;
    }
    return phase_ == Phase::thinking ? fmt::format("thinking {}s", seconds(now_ - thinking_since_))
                                     : "";
}

void Text::on_delta(const chat::Delta& delta, const chat::Reply& /*reply*/) {
    if (delta.slot >= choices_.size()) {
        choices_.resize(delta.slot + 1);
    }
    Choice& choice = choices_[delta.slot];
    if (delta.slot > 0) {
        choice.reasoning += delta.reasoning;
        choice.answer.append(delta.answer).append(delta.refusal());
    } else {
        if (delta.source != chat::no_source) {
            think(choice.reasoning_halves.join(delta.reasoning));
        }
        if (delta.answers()) {
            answer(choice.answer_halves.join(delta.answer));
            answer(delta.refusal());
        }
    }
    choice.tool_calls.add(delta);
}

void Text::on_end(const chat::Reply& reply) {
    const bool cut_short = reply.verdict >= chat::Verdict::incomplete;
    for (std::size_t slot = 0; slot < choices_.size(); ++slot) {
        if (slot > 0) {
            screen_.note("choice " + reply.choices[slot].index);
        }
        phase_ = cut_short && phase_ == Phase::thinking ? Phase::ended : phase_;
        end_choice(choices_[slot]);
        if (const std::string& finish = reply.choices[slot].finish;
            !finish.empty() && finish != "stop" && finish != "tool_calls") {
            screen_.note("finish: " + json::unescaped(finish));
        }
    }
    if (!reply.usage.empty()) {
        screen_.note("tokens: " + describe_usage(reply.usage));
    }
    screen_.end_line();
    screen_.show("");
    phase_ = Phase::ended;
    choices_.clear();
}

void Text::think(std::string_view escaped) {
    if (phase_ != Phase::thinking) {
        leave_output();
        phase_ = Phase::thinking;
        thinking_since_ = now_;
    }
    json::unescape(escaped, [&](std::string_view text) { screen_.write(text); });
}

void Text::answer(std::string_view escaped) {
    if (phase_ != Phase::answering || screen_.has_status()) {
        stop_thinking();
        screen_.show("");
        phase_ = Phase::answering;
    }
    json::unescape(escaped, [&](std::string_view text) {
        if (!text.empty()) {
            output_.write(text);
            cursor_mid_line_ = answer_mid_line_ = text.back() != '\n';
        }
    });
}

void Text::stop_thinking() {
    screen_.end_line();
    if (phase_ == Phase::thinking && keeps_time()) {
        screen_.keep_status(fmt::format("thought for {}s", seconds(now_ - thinking_since_)));
    }
}

// The screen is written next, perhaps on the same terminal as the answer.
void Text::leave_output() {
    if (!output_is_terminal_) {
        return;
    }
    output_.flush();
    if (std::exchange(cursor_mid_line_, false) && screen_.is_terminal()) {
        screen_.write("\n");
    }
}

void Text::end_choice(Choice& choice) {
    if (const std::string rest = choice.reasoning.append(choice.reasoning_halves.rest());
        !rest.empty()) {
        think(rest);
    }
    answer(choice.answer.append(choice.answer_halves.rest()));
    if (answer_mid_line_) {
        answer("\\n");
    }
    leave_output();
    for (Merged& call : choice.tool_calls.take()) {
        const Merged& function =
            call.child(call.text_of("type") == "custom" ? "custom" : "function");
        screen_.note(fmt::format("tool call: {}({}{})", json::unescaped(function.text_of("name")),
                                 json::unescaped(function.text_of("arguments")),
                                 json::unescaped(function.text_of("input"))));
    }
    phase_ = Phase::ended;
}

} // namespace ra::format
