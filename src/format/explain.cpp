#include "format/explain.hpp"

#include <fmt/format.h>

namespace ra::format {
namespace {

using chat::Source;

constexpr std::size_t max_listed = 4;

std::string counted(std::uint64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

void note_name(std::set<std::string>& names, std::string_view escaped) {
    if (!escaped.empty() && names.size() <= max_listed) {
        names.insert(printable(json::unescaped(escaped), 80));
    }
}

std::string listed(const std::set<std::string>& names) {
    const auto last =
        std::next(names.begin(), static_cast<long>(std::min(names.size(), max_listed)));
    return fmt::format("{}{}", fmt::join(names.begin(), last, ", "),
                       last != names.end() ? " and more" : "");
}

std::string as_shell_word(std::string_view word) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || c >= 0x80 ||
               contains("_./+-", std::string(1, static_cast<char>(c)));
    };
    std::string result = word.starts_with('-') ? "./" : "";
    for (const char c : word) {
        result += c == '\'' ? R"('\'')" : std::string(1, c);
    }
    return std::ranges::all_of(word, is_plain) ? result : "'" + result + "'";
}

} // namespace

void Explain::start(std::string_view name, bool /*live*/) {
    name_ = name;
    on_retry(1, 1);
}

void Explain::on_retry(unsigned /*attempt*/, unsigned /*attempts*/) {
    requests_ = {};
    responses_ = {};
    models_.clear();
    contents_.clear();
}

std::string_view Explain::on_step(const chat::Step& step, Edits& /*edits*/) {
    const chat::Reply& reply = *step.reply;
    const bool is_request = reply.kind == chat::Reply::Kind::request;
    Side& side = is_request ? requests_ : responses_;
    contents_.resize(std::max<std::size_t>(reply.choices.size(), 1));
    for (const chat::Delta& delta : step.deltas) {
        if (is_request && !delta.message["role"].is("assistant")) {
            continue;
        }
        Survey::Content own;
        const bool reasons = side.read_message(delta, delta.whole ? own : contents_[delta.slot],
                                               settings_.tags.all());
        side.tool_turns += is_request && delta.calls_tools() ? 1U : 0U;
        side.bare_tool_turns += is_request && delta.calls_tools() && !reasons ? 1U : 0U;
    }
    if (step.ends && reply.kind != chat::Reply::Kind::none) {
        ++side.replies;
        side.unanswered += !is_request && !reply.answered && !reply.error ? 1U : 0U;
        side.rules.insert(reply.rule.spelt());
        note_name(side.finishes, reply.first_finish());
        note_name(models_, reply.model);
        contents_.clear();
    }
    return {};
}

std::string Explain::Side::places() const {
    std::vector<std::string> places;
    for (Source source = 0; source < bytes.size(); ++source) {
        const std::string place =
            source == chat::from_tags    ? fmt::format("{} tags in `content`", opening)
            : source == chat::from_parts ? "thinking parts of `content`"
                                         : fmt::format("`{}`", chat::source_name(source));
        if (bytes[source] > 0) {
            places.push_back(fmt::format("{} in {}", counted(bytes[source], "byte"), place));
        }
    }
    if (before_closing > 0) {
        places.push_back(fmt::format("{} of `content` before a {} that no tag opens",
                                     counted(before_closing, "byte"), closing));
    }
    return fmt::format("{}", fmt::join(places, ", "));
}

void Explain::finish(const chat::Progress& progress, const chat::Diagnostics& diagnostics) {
    const bool is_chat = requests_.replies + responses_.replies > 0;
    const std::string api =
        is_chat ? progress.is_ollama ? "Ollama's own chat API" : "Chat Completions"
        : progress.other_api.empty() ? "no chat traffic"
                                     : fmt::format("the {} API", progress.other_api);
    output_.write(fmt::format("{}: {}, {}{}{}\n", name_ == "-" ? "<stdin>" : printable(name_),
                              progress.form, api,
                              models_.empty()       ? ""
                              : models_.size() == 1 ? ", model "
                                                    : ", models ",
                              listed(models_)));
    if (!is_chat && !progress.other_api.empty()) {
        write_line("No mode changes that API's traffic. It passes as it is.");
    }
    write_side(requests_, "request", "--request");
    write_side(responses_, "response", "--response");
    if (const chat::Diagnostic* const worst = diagnostics.worst()) {
        write_line(fmt::format("Line {}: {}", worst->line, worst->message));
    } else if (responses_.replies > 0 && responses_.finishes.empty()) {
        write_line("Ended without a finish reason.");
    }
    std::vector<std::string> options = advise_on_requests();
    std::ranges::copy(advise_on_responses(), std::back_inserter(options));
    if (!options.empty()) {
        const bool extracts = (requests_.in_content() || responses_.in_content());
        output_.write(fmt::format("    reasoning-alias {}{}{}\n", extracts ? "-e " : "",
                                  fmt::join(options, " "),
                                  name_ == "-" ? "" : " " + printable(as_shell_word(name_))));
    }
}

void Explain::write_side(const Side& side, std::string_view what, std::string_view option) {
    if (side.replies == 0) {
        return;
    }
    const std::string places = side.places();
    write_line(fmt::format("{}, with {}{}.", counted(side.replies, what),
                           places.empty() ? "no reasoning text" : "reasoning: ", places));
    if (side.signatures > 0) {
        write_line(fmt::format("{}, which the server may want back unchanged.",
                               counted(side.signatures, "signed or encrypted piece")));
    }
    if (side.bare_tool_turns > 0) {
        write_line(fmt::format("Tool-call turns without reasoning: {} of {}.", side.bare_tool_turns,
                               side.tool_turns));
    }
    if (!side.finishes.empty()) {
        write_line(fmt::format("Ended with the finish reason {}{}.", listed(side.finishes),
                               side.unanswered == 0 ? ""
                               : side.replies == 1
                                   ? ", and with no answer"
                                   : fmt::format("; {} had no answer", side.unanswered)));
    }
    if (settings_.has_mode()) {
        write_line(fmt::format("The rule that serves it: {} {}", option, listed(side.rules)));
    }
}

// Says what a server would miss, and returns the options that mend it.
std::vector<std::string> Explain::advise_on_requests() {
    const auto& bytes = requests_.bytes;
    if (requests_.bare_tool_turns > 0) {
        write_line("DeepSeek and Kimi refuse such turns. This gives them a filler:");
        return {"--request reasoning_content+fill"};
    }
    if (requests_.places().empty() || requests_.before_closing > 0) {
        return {};
    }
    if (bytes[1] > 0 && bytes[0] == 0) {
        write_line("SGLang, llama.cpp and DeepSeek read that. For Groq, Cerebras or Ollama's /v1:");
        return {"--request reasoning"};
    }
    write_line("SGLang, llama.cpp and DeepSeek read only `reasoning_content`. For them:");
    return {"--request reasoning_content"};
}

std::vector<std::string> Explain::advise_on_responses() {
    const auto& bytes = responses_.bytes;
    if (responses_.before_closing > 0) {
        write_line("The server's template has opened the block. This lifts it out of the answer:");
        return {"--starts-open -d"};
    }
    if (responses_.in_content()) {
        write_line("Most clients look for it in a field. This moves it to both spellings:");
    } else if (bytes[0] > 0 && bytes[1] > 0) {
        write_line("A client that reads both spellings shows it twice, or fails. This leaves one:");
        return {"--response reasoning_content"};
    } else if (!responses_.places().empty()) {
        write_line(fmt::format("A client that reads only {} shows no thinking. This gives it both:",
                               bytes[0] > 0   ? "`reasoning_content`"
                               : bytes[1] > 0 ? "`reasoning`"
                                              : "`reasoning` or `reasoning_content`"));
    } else {
        if (!responses_.finishes.empty()) {
            write_line("The server sent no readable thinking, so no option can show any.");
        }
        return {};
    }
    return {"-d"};
}

void Explain::write_line(std::string_view text) { output_.write("  ", text, "\n"); }

} // namespace ra::format
