#include "chat/pipeline.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

using json::Value;
using Kind = Reply::Kind;

bool has_text(const Body& body) {
    return std::ranges::any_of(body.outline().choices, [&](const Outline::Choice& choice) {
        return says_anything(body.message(choice.delta)) ||
               says_anything(body.message(choice.message));
    });
}

bool announces_chunk(const Body& body) { return body[BodyKey::object].is("chat.completion.chunk"); }

// What a cumulative text adds to the one before it.
std::string_view beyond(std::string_view text, std::string& told) {
    const std::size_t known = text.starts_with(told) ? told.size() : 0;
    told = text;
    return text.substr(known);
}

} // namespace

Pipeline::Pipeline(const Settings& settings, Listener* listener)
    : settings_(settings), listener_(listener), planner_(settings) {}

void Pipeline::restart(bool after_replies) {
    reply_.reset();
    routine_ = {};
    verdict_ = {};
    progress_ = {};
    after_replies_ = after_replies;
    has_added_chunk_ = false;
    line = 1;
    http_status = 0;
}

void Pipeline::skip(const Pipeline& other) {
    progress_.has_response = progress_.has_response || other.progress_.has_response;
    progress_.finish = other.progress_.finish ? other.progress_.finish : progress_.finish;
}

[[gnu::noinline, gnu::flatten]] bool Pipeline::take_new(const Body& body, Carrier carrier,
                                                        Edits& edits) {
    routine_.outline = nullptr;
    const bool request = body.outline().has_history;
    if (request) {
        take_request(body, edits);
    }
    const Value error = find_error(body);
    const bool response = is_response(body, carrier);
    if (response || error) {
        take_response(body, carrier, error, edits);
    }
    if (response && carrier != Carrier::alone && is_routine(body)) {
        routine_.outline = &body.outline();
        routine_.envelope = body.envelope();
    }
    return request || response;
}

[[gnu::flatten]] void Pipeline::take_routine(const Body& body, Edits& edits) {
    const Outline& outline = body.outline();
    ++reply_.events;
    if (listener_ != nullptr) {
        listener_->on_body(body, reply_);
        if (outline.has_delta) {
            listener_->on_choice(body.choice(outline.choices.front()).object(), routine_.slot);
        }
    }
    take_piece(body.message(outline.has_delta ? outline.choices.front().delta : outline.native),
               routine_.slot, false, edits);
}

bool Pipeline::is_routine(const Body& body) const {
    const Outline& outline = body.outline();
    const bool one_delta =
        reply_.kind == Kind::stream
            ? outline.choices.size() == 1 && outline.has_delta && !outline.has_message
            : reply_.kind == Kind::native_stream && body.is_native();
    const std::string_view model = body[BodyKey::model].string();
    return one_delta && body.envelope() != 0 && !outline.has_history &&
           !body.last(BodyKey::flush) && !reply_.error &&
           reply_.choices[routine_.slot].finish.empty() && (model.empty() || model == reply_.model);
}

[[gnu::noinline, gnu::flatten]] void Pipeline::take_request(const Body& body, Edits& edits) {
    end_stream(false);
    reply_.kind = Kind::request;
    ++progress_.requests;
    identify(body, settings_.request);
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
        Reading reading;
        Writing writing;
        const bool assistant = delta.message[MessageKey::role].is("assistant");
        rewrite(delta, reading, writing, assistant ? extraction_ : Extraction{}, edits);
        if (listener_ != nullptr) {
            listener_->on_delta(delta, reply_, 0);
        }
    }
    end_reply();
}

void Pipeline::take_response(const Body& body, Carrier carrier, Value error, Edits& edits) {
    const Outline& outline = body.outline();
    const bool native = body.is_native();
    if (reply_.kind != Kind::none && starts_new_reply(body, carrier, static_cast<bool>(error))) {
        end_stream(false);
    }
    if (reply_.kind == Kind::none) {
        const bool whole =
            carrier != Carrier::event && !outline.has_delta && (error || !announces_chunk(body));
        reply_.kind = native ? Kind::native_stream : whole ? Kind::body : Kind::stream;
    }
    identify(body, settings_.response);
    if (error) {
        settle_all(); // clients read nothing of an error's chunk but the error
    } else if (outline.has_choice_without_delta) {
        settle_bare_finishes(body);
    }
    ++reply_.events;
    if (listener_ != nullptr) {
        listener_->on_body(body, reply_);
    }

    const bool last = error || carrier == Carrier::alone || body.last(BodyKey::flush).is_true();
    for (std::size_t position = 0; position < outline.choices.size(); ++position) {
        take_choice(body, outline.choices[position], position, last, edits);
    }
    const bool done = native && body.last(BodyKey::done).is_true();
    if (native) {
        const std::size_t slot = routine_.slot = reply_.slot_of("0", 0);
        if (done) {
            const std::string_view reason = body.object()["done_reason"].string();
            finish_choice(body, slot, reason.empty() ? "stop" : reason);
        }
        take_piece(body.message(outline.native), slot, last || done, edits);
    }

    if (error) {
        report(UpstreamError::from_value(error));
    }
    if (done || reply_.kind == Kind::body) {
        end_reply();
    }
}

void Pipeline::take_choice(const Body& body, const Outline::Choice& place, std::size_t position,
                           bool last, Edits& edits) {
    const json::Fields<ChoiceKey> choice = body.choice(place);
    const std::string_view finish = choice[ChoiceKey::finish_reason].string();
    if (place.delta.place == 0 && place.message.place == 0 && finish.empty()) {
        return;
    }
    const std::size_t slot = routine_.slot = slot_of(choice, position);
    if (!finish.empty()) {
        finish_choice(body, slot, finish);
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
    if (std::max(choice.reading.tags.held(), choice.writing.probe.held()) > settings_.max_size)
        [[unlikely]] {
        report(Outcome::malformed, "more whitespace before a tag than --max-size allows");
        choice.writing.probe = {};
        last = true;
    }
    Delta delta{.message = message, .last = last};
    const bool was_pending = choice.pending();
    rewrite(delta, choice.reading, choice.writing, extraction_, edits);
    if (choice.pending() != was_pending) [[unlikely]] {
        if (was_pending) {
            reply_.pending.erase(slot);
        } else {
            reply_.pending.insert(slot);
        }
    }
    watch(delta, slot);
}

[[gnu::noinline, gnu::flatten]] void Pipeline::take_whole(const Message& message, std::size_t slot,
                                                          Edits& edits) {
    Choice& choice = reply_.choices[slot];
    Delta delta{.message = message, .whole = true, .last = true};
    Reading reading;
    Writing writing;
    Extraction extraction = extraction_;
    extraction.starts_open = extraction.starts_open && choice.reading.drawn >= Source::parts;
    rewrite(delta, reading, writing, extraction, edits);
    if (choice.streamed) {
        return;
    }
    if (reply_.kind != Kind::body) {
        delta.reasoning = beyond(delta.reasoning, choice.told_reasoning);
        delta.answer = beyond(delta.answer, choice.told_answer);
    }
    watch(delta, slot);
}

void Pipeline::rewrite(Delta& delta, Reading& reading, Writing& writing,
                       const Extraction& extraction, Edits& edits) {
    const bool has_place = settings_.shows_text || Planner::has_place(delta.message, rule_.mode);
    if (!has_place && leaves_alone(delta, reading, extraction)) [[unlikely]] {
        return;
    }
    const Source drawn = reading.drawn;
    interpreter_.read(delta, reading, extraction);
    if (!has_place) [[unlikely]] {
        reading.drawn = drawn; // text that is not passed on makes no later source a repeat
    }
    if (!settings_.read_only) {
        planner_.plan(delta, rule_, writing, edits);
    } else if (settings_.shows_text && rule_.mode == Mode::strip) {
        delta.reasoning = {};
    }
}

// Reads a message on trial, so that the stream's state stays as it is if the message does.
[[gnu::noinline]] bool Pipeline::leaves_alone(const Delta& delta, const Reading& reading,
                                              const Extraction& extraction) {
    Delta trial = delta;
    Reading trial_reading = reading;
    interpreter_.read(trial, trial_reading, extraction);
    if (!Planner::needs_place(trial, rule_.mode)) {
        return false;
    }
    report(Outcome::malformed,
           "the field that should get the reasoning holds something other than text");
    return true;
}

void Pipeline::watch(const Delta& delta, std::size_t slot) {
    const bool answers = delta.answers();
    if (answers) {
        reply_.answered = progress_.answered = true;
    }
    progress_.tokens += answers || delta.source != Source::none ? 1 : 0;
    if (listener_ != nullptr) {
        listener_->on_delta(delta, reply_, slot);
    }
}

bool Pipeline::is_response(const Body& body, Carrier carrier) const {
    const Outline& outline = body.outline();
    if (outline.has_delta || outline.has_message || body.is_native()) {
        return true;
    }
    // Usage, a filter's report or a bare finish. After the end mark, it starts no new stream.
    if (reply_.kind == Kind::stream) {
        return outline.has_choices_array || body.last(BodyKey::usage).has_children();
    }
    return outline.has_choices_array && outline.choices.empty() && !after_replies_ &&
           progress_.events == 1 &&
           (carrier == Carrier::event ||
            body[BodyKey::object].string().starts_with("chat.completion"));
}

// Logs have no end mark, and some streams neither, so the chunks must show where one ends.
bool Pipeline::starts_new_reply(const Body& body, Carrier carrier, bool is_error) const {
    const Outline& outline = body.outline();
    const bool over = reply_.finished() || reply_.error;
    if (outline.has_delta && !over && reply_.kind == Kind::stream) [[likely]] {
        return false;
    }
    const std::string_view id = body[BodyKey::id].string();
    if (!id.empty() && id == reply_.id &&
        !(outline.has_message && over && carrier != Carrier::event)) {
        return false;
    }
    if (body.is_native()) {
        return over || reply_.kind != Kind::native_stream;
    }
    if (!outline.has_delta && !outline.has_message) {
        return is_error && over && carrier != Carrier::event;
    }
    if (reply_.kind == Kind::native_stream || (!outline.has_delta && carrier != Carrier::event)) {
        return true;
    }
    if (!id.empty()) {
        return over && (has_text(body) || body[BodyKey::usage].is_empty());
    }
    // Another choice may begin only after the first has finished.
    const Value index = body.choice(outline.choices.front())[ChoiceKey::index];
    return over && has_text(body) && (reply_.error || !index || reply_.has_choice(index.raw()));
}

// Notes which reply this is and, by its model, which rule serves it.
void Pipeline::identify(const Body& body, const Rules& rules) {
    const bool first = reply_.events == 0;
    if (!first && !reply_.model.empty() && !rules.depend_on_model()) [[likely]] {
        return;
    }
    progress_.has_response = progress_.has_response || reply_.kind != Kind::request;
    if (reply_.id.empty()) {
        reply_.id = body[BodyKey::id].string();
        reply_.created = body[BodyKey::created].is_number() ? body[BodyKey::created].raw() : "";
    }
    const std::string_view model = body[BodyKey::model].string();
    const bool new_model = !model.empty() && model != reply_.model;
    // A rule that holds text back or has opened a block has to see it through.
    if (first || (new_model && reply_.pending.empty())) {
        reply_.model = model;
        choose_rule(rules);
    }
}

[[gnu::noinline]] void Pipeline::choose_rule(const Rules& rules) {
    rule_ = rules.for_model(reply_.model);
    extraction_ = {};
    const bool response = reply_.kind != Kind::request;
    if (settings_.shows_text || rule_.mode == Mode::strip ||
        (settings_.extract && rule_.mode != Mode::off)) {
        // What a mode itself would write is left where it is.
        const Mode writes = settings_.shows_text ? Mode::off : rule_.mode;
        extraction_.starts_open = response && settings_.starts_open;
        extraction_.tags =
            settings_.tags.all().subspan(writes == Mode::tags && !extraction_.starts_open ? 1 : 0);
        extraction_.parts = writes != Mode::parts;
        extraction_.flattens = response;
    }
}

std::size_t Pipeline::slot_of(const json::Fields<ChoiceKey>& choice, std::size_t position) {
    const Value index = choice[ChoiceKey::index];
    if (index.is_number() || index.is_string()) [[likely]] {
        return reply_.slot_of(index.raw(), position);
    }
    return reply_.slot_of(std::to_string(position), position);
}

void Pipeline::finish_choice(const Body& body, std::size_t slot, std::string_view reason) {
    Choice& choice = reply_.choices[slot];
    reply_.finished_choices += choice.finish.empty() ? 1U : 0U;
    choice.finish = reason;
    if (const std::string_view id = body[BodyKey::id].string(); !id.empty()) {
        reply_.id = id;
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
            if (const std::size_t slot = slot_of(choice, position);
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
        added_chunk_scanner_ = std::make_unique<Scanner>();
    }
    added_chunk_scanner_->scan(text.view());
    const Body body = added_chunk_scanner_->body();
    Edits edits(text.view());
    for (std::size_t position = 0; position < slots.size(); ++position) {
        const Outline& outline = body.outline();
        take_piece(
            body.message(body.is_native() ? outline.native : outline.choices[position].delta),
            slots[position], true, edits);
    }
    added_chunk_ = edits.applied(text.view());
    has_added_chunk_ = true;
}

[[gnu::noinline]] void Pipeline::end_stream(bool marked) {
    progress_.events += marked ? 1 : 0;
    if (reply_.kind == Kind::none) {
        return;
    }
    settle_all();
    if (!marked && !reply_.finished() && reply_.outcome < Outcome::incomplete) {
        report(Outcome::incomplete,
               reply_.kind == Kind::native_stream
                   ? "incomplete: the stream ended before \"done\":true"
                   : "incomplete: the stream ended with no finish_reason and no [DONE]");
    }
    end_reply();
}

void Pipeline::end_input() {
    end_stream(false);
    if (!after_replies_) {
        end_fault();
    }
}

void Pipeline::end_fault() {
    if (reply_.kind == Kind::none && reply_.outcome != Outcome::ok) {
        end_reply();
    }
}

[[gnu::noinline]] void Pipeline::end_reply() {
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

[[gnu::noinline]] void Pipeline::report(Outcome outcome, std::string_view message) {
    progress_.began_with_fault = progress_.began_with_fault || progress_.events == 0;
    verdict_.add(outcome, line, message);
    if (outcome > reply_.outcome) {
        reply_.outcome = outcome;
        reply_.problem = message;
    }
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
    report(Outcome::error, error.describe());
    reply_.kind = reply_.kind == Kind::none ? Kind::stream : reply_.kind;
    if (!reply_.error) {
        reply_.error = std::move(error);
    }
}

} // namespace ra::chat
