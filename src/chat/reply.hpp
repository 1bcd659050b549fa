#pragma once

#include "base/interface.hpp"
#include "chat/diagnostics.hpp"
#include "chat/errors.hpp"
#include "chat/interpreter.hpp"
#include "chat/planner.hpp"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ra::chat {

// One of a response's choices, as far as it has come.
struct Choice {
    std::string index;  // as spelt, so that a huge one costs nothing
    std::string finish; // escaped
    ExtractState state;
    InlineState writing;
    bool streamed = false; // its deltas have said something, so a `message` beside them is a copy
    std::string told_reasoning; // by an earlier `message`, if there are no deltas
    std::string told_answer;

    // Whether the output still owes it something: held text, or a closing tag.
    bool pending() const {
        return state.tags.held() > 0 || writing.block.open() || !writing.deferred.empty();
    }
};

// One request, or one response: a body, or a stream as far as it has come.
struct Reply {
    enum class Kind : std::uint8_t { none, request, body, stream, ollama_stream };

    // The choice with this index, added if it is new. `position` is where it is most likely to be.
    std::size_t slot_of(std::string_view index, std::size_t position) {
        return position < choices.size() && same_index(choices[position].index, index)
                   ? position
                   : find_or_add(index);
    }
    std::size_t slot_of(const json::Fields<ChoiceKey>& choice, std::size_t position);
    void finish(std::size_t slot, std::string_view reason, std::string_view chunk_id);
    void note_pending(std::size_t slot);
    bool has_choice(std::string_view index) const {
        return (!choices.empty() && choices.front().index == index) || slots_.contains(index);
    }
    bool finished() const { return !choices.empty() && finished_choices == choices.size(); }
    void reset();

    // A chunk of this stream in which these choices have an empty delta.
    std::string empty_chunk(std::span<const std::size_t> slots) const;

    Kind kind = Kind::none;
    Verdict verdict = Verdict::ok;
    std::optional<UpstreamError> error;
    std::string id; // escaped, like the model
    std::string model;
    std::string created; // as JSON
    // The last chunk that had a choice, by which the start of another stream is told.
    struct LastChunk {
        std::string id;
        std::string model;
        std::string created;
        bool id_held = false; // The chunk before it had the same id.
    } last;
    std::vector<Choice> choices;
    std::set<std::size_t> pending; // the slots of the choices that are
    std::size_t finished_choices = 0;
    std::uint64_t events = 0;
    std::uint64_t keep_alives = 0;
    bool answered = false;

private:
    static bool same_index(std::string_view left, std::string_view right) {
        return left.size() == 1 && right.size() == 1 ? left[0] == right[0] : left == right;
    }
    std::size_t find_or_add(std::string_view index);

    std::map<std::string, std::size_t, std::less<>> slots_; // all but the first
};

// Is told what chat traffic says. The formats other than `wire` are made from this.
class Listener : public Interface {
public:
    // A body or chunk comes first, then each of its choices, and after each its delta.
    virtual void on_body(const Body& body, const Reply& reply) = 0;
    virtual void on_choice(json::Value /*choice*/, std::size_t /*slot*/) {}
    virtual void on_delta(const Delta& delta, const Reply& reply, std::size_t slot) = 0;
    virtual void on_end(const Reply& reply) = 0;
};

} // namespace ra::chat
