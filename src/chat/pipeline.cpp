#include "chat/pipeline.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

using json::Value;
using Kind = Reply::Kind;

// What a cumulative text adds to the one before it.
std::string_view beyond(std::string_view text, std::string& told) {
    const std::size_t known = text.starts_with(told) ? told.size() : 0;
    told = text;
    return text.substr(known);
}

} // namespace

Pipeline::Pipeline(const Settings& settings, Listener* listener)
    : settings_(settings), listener_(listener), rewriter_(settings) {}

void Pipeline::restart(bool after_replies) {
    reply_.reset();
    routine_ = {};
    diagnostics_ = {};
    progress_ = {};
    after_replies_ = after_replies;
    has_added_chunk_ = false;
    line = 1;
    http_status = 0;
    retry_after.reset();
    timeout_.reset();
    expects_chat = false;
}

void Pipeline::skip(const Pipeline& other) {
    progress_.has_response = progress_.has_response || other.progress_.has_response;
    progress_.finish = other.progress_.finish ? other.progress_.finish : progress_.finish;
}

[[gnu::noinline, gnu::flatten]] bool Pipeline::take_new(const Body& body, Framing carrier,
                                                        Edits& edits) {
    routine_.outline = nullptr;
    const bool request = body.outline().has_history && !body.outline().has_delta;
    if (request) {
        take_request(body, edits);
    }
    const Arrival arrival{body, carrier, find_error(body),
                          !after_replies_ && progress_.events == 1};
    const bool response = is_response(arrival, reply_);
    progress_.has_messages = progress_.has_messages || body.has_messages();
    progress_.has_json_error = progress_.has_json_error || arrival.error;
    if (expects_chat && !response && !progress_.has_other_api) {
        const Value first = body.object().is_array() && body.object().has_children()
                                ? *body.object().begin()
                                : body.object();
        progress_.has_other_api = !other_api(first).empty();
    }
    if (response || arrival.error) {
        take_response(arrival, edits);
    }
    if (response && !request && carrier != Framing::alone && is_routine(body)) {
        routine_.outline = &body.outline();
        routine_.envelope = body.envelope();
    }
    return request || response;
}

[[gnu::flatten]] void Pipeline::take_routine(const Body& body, Edits& edits) {
    const Outline& outline = body.outline();
    ++reply_.events;
    reply_.last.id_held = true;
    if (listener_ != nullptr) {
        listener_->on_body(body, reply_);
        if (outline.has_delta) {
            listener_->on_choice(body.choice(outline.choices.front()).object(), routine_.slot);
        }
    }
    take_piece(body.message(outline.has_delta ? outline.choices.front().delta : outline.ollama),
               routine_.slot, false, edits);
}

bool Pipeline::is_routine(const Body& body) const {
    const Outline& outline = body.outline();
    const bool one_delta =
        reply_.kind == Kind::stream
            ? outline.choices.size() == 1 && outline.has_delta && !outline.has_message
            : reply_.kind == Kind::ollama_stream && body.is_ollama();
    const std::string_view model = body[BodyKey::model].string();
    return one_delta && body.envelope() != 0 && !reply_.error &&
           reply_.choices[routine_.slot].finish.empty() && (model.empty() || model == reply_.model);
}

[[gnu::noinline, gnu::flatten]] void Pipeline::take_request(const Body& body, Edits& edits) {
    end_stream(false);
    reply_.kind = Kind::request;
    ++progress_.requests;
    identify(body, Direction::request);
    progress_.asks_for_stream = body[BodyKey::stream].is_true();
    if (listener_ != nullptr) {
        listener_->on_body(body, reply_);
    }
    for (const Value object : body.last(BodyKey::messages)) {
        if (!object.is_object()) {
            continue;
        }
        const json::FieldIndex<MessageKey> index(object);
        Delta delta{.message = {object, index}, .whole = true, .last = true};
        report_obstacle(rewriter_.rewrite_whole(delta, Source::none, edits));
        if (listener_ != nullptr) {
            listener_->on_delta(delta, reply_, 0);
        }
    }
    end_reply();
}

void Pipeline::take_response(const Arrival& arrival, Edits& edits) {
    const Body& body = arrival.body;
    const Outline& outline = body.outline();
    if (reply_.kind != Kind::none && starts_new_reply(arrival, reply_)) {
        end_stream(false);
    }
    if (reply_.kind == Kind::none) {
        reply_.kind = kind_of(arrival);
        progress_.has_response = true;
    }
    identify(body, Direction::response);
    if (reply_.kind == Kind::stream) {
        remember_chunk(body, reply_.last);
    }
    if (arrival.error) {
        settle_all(); // clients read nothing of an error's chunk but the error
    } else if (outline.has_choice_without_delta) {
        settle_bare_finishes(body);
    }
    ++reply_.events;
    if (listener_ != nullptr) {
        listener_->on_body(body, reply_);
    }

    const bool last = arrival.error || arrival.carrier == Framing::alone;
    for (std::size_t position = 0; position < outline.choices.size(); ++position) {
        take_choice(body, outline.choices[position], position, last, edits);
    }
    const bool done = body.is_ollama() && take_ollama(body, last, edits);

    if (arrival.error) {
        report(UpstreamError::from_value(arrival.error));
    }
    if (done || reply_.kind == Kind::body) {
        end_reply();
    }
}

// Ollama's own form, which has one choice. Returns whether that is done.
[[gnu::noinline]] bool Pipeline::take_ollama(const Body& body, bool last, Edits& edits) {
    const std::size_t slot = routine_.slot = reply_.slot_of("0", 0);
    const bool done = body.last(BodyKey::done).is_true();
    if (done) {
        const std::string_view reason = body.object()["done_reason"].string();
        reply_.finish(slot, reason.empty() ? "stop" : reason, {});
    }
    take_piece(body.message(body.outline().ollama), slot, last || done, edits);
    return done;
}

void Pipeline::take_choice(const Body& body, const Outline::Choice& place, std::size_t position,
                           bool last, Edits& edits) {
    const json::Fields<ChoiceKey> choice = body.choice(place);
    const std::string_view finish = choice[ChoiceKey::finish_reason].string();
    if (place.delta.place == 0 && place.message.place == 0 && finish.empty()) {
        return;
    }
    const std::size_t slot = routine_.slot = reply_.slot_of(choice, position);
    if (!finish.empty()) {
        reply_.finish(slot, finish, body[BodyKey::id].string());
    }
    if (listener_ != nullptr) {
        listener_->on_choice(choice.object(), slot);
    }
    if (place.delta.place != 0) {
        take_piece(body.message(place.delta), slot, last || !finish.empty(), edits);
    }
    if (place.message.place != 0) {
        take_whole(body.message(place.message), slot, edits);
    }
}

void Pipeline::take_piece(const Message& message, std::size_t slot, bool last, Edits& edits) {
    Choice& choice = reply_.choices[slot];
    choice.streamed = choice.streamed || says_anything(message);
    if (std::max(choice.state.tags.held(), choice.writing.probe.held()) > settings_.max_size)
        [[unlikely]] {
        report(Verdict::malformed, "more whitespace before a tag than --max-size allows");
        choice.writing.probe = {};
        last = true;
    }
    Delta delta{.message = message, .last = last};
    const bool was_pending = choice.pending();
    report_obstacle(rewriter_.rewrite_piece(delta, choice.state, choice.writing, edits));
    if (choice.pending() != was_pending) [[unlikely]] {
        reply_.note_pending(slot);
    }
    watch(delta, slot);
}

[[gnu::noinline, gnu::flatten]] void Pipeline::take_whole(const Message& message, std::size_t slot,
                                                          Edits& edits) {
    Choice& choice = reply_.choices[slot];
    Delta delta{.message = message, .whole = true, .last = true};
    report_obstacle(rewriter_.rewrite_whole(delta, choice.state.source_field, edits));
    if (choice.streamed) {
        return;
    }
    if (reply_.kind != Kind::body) {
        delta.reasoning = beyond(delta.reasoning, choice.told_reasoning);
        delta.answer = beyond(delta.answer, choice.told_answer);
    }
    watch(delta, slot);
}

void Pipeline::watch(const Delta& delta, std::size_t slot) {
    const bool answers = delta.answers();
    if (answers) {
        reply_.answered = progress_.answered = true;
    }
    progress_.tokens += answers || delta.source != Source::none || !delta.kept.empty() ? 1U : 0U;
    if (listener_ != nullptr) {
        listener_->on_delta(delta, reply_, slot);
    }
}

// Notes which reply this is and, by its model, which rule serves it.
void Pipeline::identify(const Body& body, Direction direction) {
    const bool first = reply_.events == 0;
    if (!first && !reply_.model.empty() && !settings_.response.depend_on_model()) [[likely]] {
        return;
    }
    if (reply_.id.empty()) {
        reply_.id = body[BodyKey::id].string();
        reply_.created = body[BodyKey::created].is_number() ? body[BodyKey::created].raw() : "";
    }
    const std::string_view model = body[BodyKey::model].string();
    const bool new_model = !model.empty() && model != reply_.model;
    // A rule that holds text back or has opened a block has to see it through.
    if (first || (new_model && reply_.pending.empty())) {
        reply_.model = model;
        rewriter_.choose_rule(direction, reply_.model);
    }
}

// A finish that has no delta has no place for what its choice is still owed.
void Pipeline::settle_bare_finishes(const Body& body) {
    std::vector<std::size_t> slots;
    const auto& choices = body.outline().choices;
    for (std::size_t position = 0; position < choices.size() && !reply_.pending.empty();
         ++position) {
        const json::Fields<ChoiceKey> choice = body.choice(choices[position]);
        if (choices[position].delta.place == 0 &&
            !choice[ChoiceKey::finish_reason].string().empty()) {
            if (const std::size_t slot = reply_.slot_of(choice, position);
                reply_.choices[slot].pending()) {
                slots.push_back(slot);
            }
        }
    }
    add_chunk(slots);
}

void Pipeline::settle_all() {
    add_chunk(std::vector<std::size_t>(reply_.pending.begin(), reply_.pending.end()));
}

// Makes a chunk of empty last deltas, which the usual way through fills with what they are owed.
[[gnu::noinline]] void Pipeline::add_chunk(std::span<const std::size_t> slots) {
    if (slots.empty()) {
        return;
    }
    const Buffer text(reply_.empty_chunk(slots));
    if (!added_chunk_scanner_) {
        added_chunk_scanner_ = std::make_unique<CachingParser>();
    }
    added_chunk_scanner_->scan(text.view());
    const Body body = added_chunk_scanner_->body();
    Edits edits(text.view());
    for (std::size_t position = 0; position < slots.size(); ++position) {
        const Outline& outline = body.outline();
        take_piece(
            body.message(body.is_ollama() ? outline.ollama : outline.choices[position].delta),
            slots[position], true, edits);
    }
    added_chunk_ = edits.applied(text.view());
    has_added_chunk_ = true;
}

[[gnu::noinline]] void Pipeline::end_stream(bool marked) {
    if (marked && progress_.events++ == 0 && !after_replies_ && reply_.kind == Kind::none &&
        !settings_.read_only) {
        report(Verdict::ok, "note: the reply has no answer: the stream has nothing before [DONE]");
    }
    progress_.has_end_mark = progress_.has_end_mark || marked;
    if (reply_.kind == Kind::none) {
        return;
    }
    settle_all();
    if (!marked && !reply_.finished()) {
        report_timeout();
    }
    if (!marked && !reply_.finished() && reply_.verdict < Verdict::incomplete) {
        report(Verdict::incomplete,
               reply_.kind == Kind::ollama_stream
                   ? "incomplete: the stream ended before \"done\":true"
                   : "incomplete: the stream ended with no finish_reason and no [DONE]");
    }
    end_reply();
}

void Pipeline::report_timeout() {
    if (const std::optional<Diagnostic> timeout = std::exchange(timeout_, std::nullopt)) {
        line = timeout->line;
        report(Verdict::stalled, timeout->message);
    }
}

void Pipeline::end_input() {
    end_stream(false);
    if (!after_replies_) {
        end_fault();
    }
}

void Pipeline::end_fault() {
    if (reply_.kind == Kind::none && reply_.verdict != Verdict::ok) {
        end_reply();
    }
}

[[gnu::noinline]] void Pipeline::end_reply() {
    if (!reply_.answered && reply_.verdict == Verdict::ok && reply_.kind > Kind::request) {
        const std::string finish = reply_.choices.empty() ? "" : reply_.choices.front().finish;
        report(Verdict::ok,
               "note: the reply has no answer" +
                   (finish.empty() ? "" : "; finish_reason is " + printable(finish, 40)));
    }
    if (listener_ != nullptr) {
        listener_->on_end(reply_);
    }
    after_replies_ = true;
    if (!reply_.choices.empty()) {
        progress_.finish = reply_.choices.front().finish;
    }
    reply_.reset();
    routine_ = {};
}

[[gnu::noinline]] void Pipeline::report(Verdict verdict, std::string_view message) {
    progress_.began_with_fault =
        progress_.began_with_fault || (progress_.events == 0 && verdict != Verdict::ok);
    diagnostics_.add(verdict, line, message);
    reply_.verdict = std::max(reply_.verdict, verdict);
}

[[gnu::noinline]] void Pipeline::report(UpstreamError error) {
    if (reply_.error && error.message.empty()) {
        return; // only the name of an event whose data has told the error
    }
    settle_all();
    routine_ = {};
    error.http_status = http_status;
    ++progress_.errors;
    progress_.has_response = true;
    progress_.request_at_fault = progress_.request_at_fault || error.blames_request();
    report(Verdict::error, error.describe());
    reply_.kind = reply_.kind == Kind::none ? Kind::stream : reply_.kind;
    if (!reply_.error) {
        reply_.error = std::move(error);
    }
}

} // namespace ra::chat
