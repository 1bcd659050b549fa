#include "format/events.hpp"

#include "base/secrets.hpp"
#include "json/brackets.hpp"

#include <fmt/format.h>

namespace ra::format {
namespace {

constexpr std::string_view reasoning_opening = "event: reasoning_delta\ndata: {\"content\":\"";
constexpr std::string_view text_opening = "event: text_delta\ndata: {\"content\":\"";

} // namespace

void Events::finish(const chat::Progress& progress, const chat::Diagnostics& diagnostics) {
    const std::string finish = progress.finish.value_or("");
    const chat::Diagnostic* const worst = diagnostics.worst();
    write_event(
        "done",
        fmt::format(R"({{"verdict":"{}","finish_reason":{}{}}})", name_of(diagnostics.verdict()),
                    finish.empty() ? "null" : '"' + finish + '"',
                    worst != nullptr ? R"(,"message":)" + json::quoted(worst->message) : ""));
}

void Events::on_retry(unsigned attempt, unsigned attempts) {
    write_event("reconnecting",
                fmt::format(R"({{"attempt":{},"attempts":{}}})", attempt, attempts));
}

void Events::on_delta(const chat::Delta& delta, const chat::Reply& reply) {
    while (choices_.size() <= delta.slot) {
        const std::string& index = reply.choices[choices_.size()].index;
        choices_.emplace_back().label = index == "0" ? "" : R"(,"choice":)" + index;
    }
    Choice& choice = choices_[delta.slot];
    if (!delta.reasoning.empty()) {
        write_text(reasoning_opening, choice.reasoning.join(delta.reasoning), choice);
    }
    for (const std::string_view text : {delta.answer, delta.refusal()}) {
        if (!text.empty()) {
            write_text(text_opening, choice.answer.join(text), choice);
        }
    }
    choice.tool_calls.add(delta);
}

void Events::on_end(const chat::Reply& reply) {
    const bool complete = reply.verdict < chat::Verdict::incomplete;
    if (may_retry && !complete && !output_.holding()) {
        output_.hold();
    }
    for (std::size_t slot = 0; slot < choices_.size(); ++slot) {
        const std::string& finish = reply.choices[slot].finish;
        finish_choice(choices_[slot], finish.empty() ? complete : !chat::is_failure(finish),
                      finish == "length");
    }
    if (!reply.usage.empty()) {
        write_event("token_usage", reply.usage);
    }
    if (reply.error) {
        write_event("error", fmt::format(R"({{"message":{},"code":{}}})",
                                         json::quoted(masked(reply.error->message)),
                                         reply.error->code_json()));
    }
    choices_.clear();
}

void Events::write_text(std::string_view opening, std::string_view text, const Choice& choice) {
    if (!text.empty()) {
        output_.write(opening, text, "\"", choice.label, "}\n\n");
    }
}

void Events::write_event(std::string_view name, std::string_view data) {
    output_.write("event: ", name, "\ndata: ", data, "\n\n");
}

void Events::finish_choice(Choice& choice, bool complete, bool hit_limit) {
    write_text(reasoning_opening, choice.reasoning.rest(), choice);
    write_text(text_opening, choice.answer.rest(), choice);
    std::vector<Merged> calls = choice.tool_calls.take();
    for (Merged& call : calls) {
        std::string data = call.json();
        // Some servers say "tool_calls" even at the token limit, so the arguments have to tell.
        const Buffer arguments(json::unescaped(call.child("function").text_of("arguments")));
        const bool cut = json::is_unfinished(arguments.view()) ||
                         (hit_limit && arguments.empty() && &call == &calls.back());
        write_event("tool_call",
                    data.insert(data.size() - 1,
                                choice.label + (complete && !cut ? "" : R"(,"incomplete":true)")));
    }
}

} // namespace ra::format
