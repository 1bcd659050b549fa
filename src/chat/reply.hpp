#pragma once

#include "chat/diagnostics.hpp"
#include "chat/errors.hpp"
#include "chat/interpreter.hpp"
#include "chat/rules.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ra::chat {

// One of a response's choices, as far as it has come. Its texts are escaped.
struct Choice {
    std::string index; // It is kept as it was spelt, so that a huge one costs nothing.
    std::string finish;
    ExtractState state;
    bool owed = false;     // The output may still owe it held text or a closing tag.
    bool streamed = false; // Its deltas have said something, so a `message` beside them is a copy.
    // If it has no deltas, each `message` repeats the one before and adds to it.
    std::string cumulative_reasoning;
    std::string cumulative_answer;
};

// One request, or one response: a body, or a stream as far as it has come. Its texts are escaped.
struct Reply {
    enum class Kind : std::uint8_t { none, request, body, stream, ollama_stream };

    // The position of the choice with this index, which is added if it is new.
    std::size_t slot_of(std::string_view index);
    std::size_t slot_of(const ChoiceFields& choice, std::size_t position);
    bool has_choice(std::string_view index) const {
        return (!choices.empty() && choices.front().index == index) || slots_.contains(index);
    }
    void finish(std::size_t slot, std::string_view reason);
    bool finished() const { return !choices.empty() && finished_choices_ == choices.size(); }
    std::string_view first_finish() const {
        return choices.empty() ? std::string_view() : choices.front().finish;
    }
    // Makes it as new, but keeps its memory.
    void reset();

    // A chunk of this stream that has these messages, each for the choice in that slot.
    std::string chunk_of(const std::vector<std::pair<std::size_t, std::string>>& messages) const;
    // A message of this stream that says nothing.
    std::string_view empty_message() const {
        return kind == Kind::ollama_stream ? R"({"role":"assistant","content":""})" : "{}";
    }

    Kind kind = Kind::none;
    Rule rule;
    Verdict verdict = Verdict::ok;
    std::optional<UpstreamError> error;
    std::string id;
    std::string model;
    std::string created;
    std::string usage; // The last token counts, as JSON with OpenAI's names.
    // The last chunk that had a choice, by which the start of another stream is told.
    struct LastChunk {
        std::string id;
        std::string model;
        std::string created;
        bool id_held = false; // The id has lasted for more than one chunk.
    } last;
    std::string answer_start; // This is long enough to show a tag.
    std::vector<Choice> choices;
    std::vector<std::size_t> owed; // The slots of the choices that may be owed something.
    std::uint64_t events = 0;
    std::uint64_t keep_alives = 0;
    bool answered = false;
    bool model_waits = false; // The last chunk names another model, whose rule cannot start yet.

private:
    std::map<std::string, std::size_t, std::less<>> slots_; // The first choice is not in here.
    std::size_t finished_choices_ = 0;
};

// What one frame has added to one reply. This is all that a format sees of the traffic.
struct Step {
    const Reply* reply = nullptr;
    std::vector<Delta> deltas;
    json::Value body;     // The request, body or chunk that the deltas came in, if any.
    json::Value choices;  // Its array of choices, if it has one.
    bool flushes = false; // The deltas release what their choices are owed, and have no message.
    bool ends = false;    // The reply ends with this step.
};

} // namespace ra::chat
