#pragma once

#include "format/format.hpp"
#include "format/merged_message.hpp"
#include "net/http.hpp"
#include "serve/turn_memory.hpp"

namespace ra::serve {

// Does --restore for one exchange. It puts back into the request what the client has dropped from
// earlier turns, and watches the steps of the reply, to remember that in its turn.
class Restorer final : public format::Format {
public:
    // The body is padded, and has to outlive this.
    Restorer(TurnMemory& memory, const chat::Settings& settings, const net::RequestHead& head,
             std::string_view body);

    std::string_view request() const { return restored_turns_ > 0 ? restored_ : body_; }
    std::size_t restored_turns() const { return restored_turns_; }

    void start(std::string_view /*name*/, bool /*live*/) override { choices_.clear(); }

private:
    struct Choice {
        format::MergedMessage message;
        bool calls_tools = false;
        bool has_finished = false;
        bool has_news = false; // Something has come since it was last remembered.
    };

    void on_delta(const chat::Delta& delta, const chat::Reply& reply) override;
    void on_end(const chat::Reply& reply) override;
    void remember(Choice& choice, const chat::Reply& reply);
    std::string key_of(json::Value message) const;
    void restore(json::Value turn, json::Value sent, Edits& edits) const;

    TurnMemory& memory_;
    const chat::Settings& settings_;
    std::string_view body_;
    std::string restored_;
    std::size_t restored_turns_ = 0;
    std::string owner_;    // This is a hash of the credentials.
    std::string question_; // This is the text of the last user message so far.
    std::vector<Choice> choices_;
};

} // namespace ra::serve
