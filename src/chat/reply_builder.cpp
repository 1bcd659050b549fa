#include "chat/reply_builder.hpp"

#include "chat/obstacles.hpp"
#include "json/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ra::chat {
namespace {

using framing::Framing;
using json::Value;
using Kind = Reply::Kind;

// Returns what a cumulative text adds to the one before it.
std::string_view increment(std::string_view text, std::string& before) {
    const std::size_t known = text.starts_with(before) ? before.size() : 0;
    before = text;
    return text.substr(known);
}

Extraction extraction_for(const Settings& settings, Mode mode, bool is_response) {
    // What a mode itself would write is left where it is.
    const Mode writes = settings.shows_text ? Mode::off : mode;
    Extraction result;
    result.merged_fields = settings.shows_text || mode == Mode::parts ? source_fields.size()
                           : mode == Mode::tags                       ? spellings
                                                                      : 0;
    result.target = is_rename(mode) ? field_of(mode).index : 0;
    if (settings.shows_text || mode == Mode::strip || (settings.extract && mode != Mode::off)) {
        result.lifts = true;
        result.lifts_parts = writes != Mode::parts;
        result.starts_open = is_response && settings.starts_open;
        result.tags =
            settings.tags.all().subspan(writes == Mode::tags && !result.starts_open ? 1 : 0);
        result.flattens = is_response;
        result.drops_signed = mode == Mode::strip;
    }
    return result;
}

// This only serves a note, and spares nearly all answers a closer look.
[[gnu::noinline]] bool may_open_tag(std::string_view answer) {
    for (Character next{}; !answer.empty(); answer.remove_prefix(next.size)) {
        if (next = json::first_character(answer); !is_space(next.code)) {
            return next.code == '<' || next.code == '[' || next.code == U'◁';
        }
    }
    return true;
}

[[gnu::noinline]] void note_usage(const Body& body, Reply& reply) {
    if (const Value usage = body.last("usage"); usage.is_object() && usage.has_children()) {
        reply.usage = json::minified(usage.raw());
    } else if (body.last("done").is_true()) {
        const std::uint64_t prompt =
            parse_count(body.object()["prompt_eval_count"].raw()).value_or(0);
        if (const auto completion = parse_count(body.object()["eval_count"].raw())) {
            reply.usage =
                fmt::format(R"({{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{}}})",
                            prompt, *completion, prompt + *completion);
        }
    }
}

} // namespace

void ReplyBuilder::restart() {
    reply_->reset();
    route_ = {};
    progress = {};
    http_status = 0;
}

ReplyBuilder::Found ReplyBuilder::on_document(const json::Parsed& document, Framing framing,
                                              Where where) {
    ++progress.events;
    if (!follows_route(document)) {
        return find_route(document, framing, where);
    }
    route_.serial = document.serial;
    reply_->last.id_held = true;
    const Outline& outline = *route_.outline;
    const Body body(document.root, outline);
    Delta& delta = add_step(body).deltas.emplace_back();
    delta.message =
        body.message(outline.has_delta ? outline.choices.front().delta : outline.ollama);
    delta.choice = settings_.read_only && outline.has_delta
                       ? body.choice(outline.choices.front()).object()
                       : Value();
    delta.slot = route_.slot;
    on_piece(delta, where);
    return {.response = true};
}

bool ReplyBuilder::follows_route(const json::Parsed& document) const {
    if (route_.outline == nullptr || document.notes != route_.shape ||
        document.serial != route_.serial + 1) {
        return false;
    }
    return std::ranges::none_of(document.changed,
                                [&](std::size_t node) { return route_.outline->envelope[node]; });
}

[[gnu::noinline, gnu::flatten]] ReplyBuilder::Found
ReplyBuilder::find_route(const json::Parsed& document, Framing framing, Where where) {
    route_.outline = nullptr;
    const Outline& outline = outline_of(document);
    const Body body(document.root, outline);
    const bool request = body.is_request();
    if (request) {
        on_request(body, where);
    }
    const Chunk chunk{body, framing, find_error(body),
                      progress.replies == 0 && progress.events == 1};
    const bool response = is_response(chunk, *reply_);
    if (response || chunk.error) {
        on_response(chunk, where);
    }
    const bool one_delta =
        reply_->kind == Kind::stream
            ? outline.choices.size() == 1 && outline.has_delta && !outline.has_message
            : reply_->kind == Kind::ollama_stream && body.is_ollama();
    if (one_delta && document.serial != 0 && document.notes != nullptr && !reply_->error &&
        reply_->choices[route_.slot].finish.empty() && !reply_->model_waits) {
        route_ = {document.notes, document.serial, &outline, route_.slot};
    }
    return {request, response, static_cast<bool>(chunk.error),
            !outline.has_delta && !body.is_ollama()};
}

const Outline& ReplyBuilder::outline_of(const json::Parsed& document) {
    if (document.notes == nullptr) {
        outline_.read(document.root);
        return outline_;
    }
    if (const Outline* const known = std::any_cast<Outline>(document.notes)) {
        return *known;
    }
    auto& outline = document.notes->emplace<Outline>();
    outline.read(document.root);
    if (outline.has_delta || outline.ollama.place != 0) {
        outline.mark_envelope(document.root);
    }
    return outline;
}

[[gnu::noinline, gnu::flatten]] void ReplyBuilder::on_request(const Body& body, Where where) {
    end_stream(false, where);
    reply_->kind = Kind::request;
    progress.has_request = true;
    const Value stream = body["stream"];
    progress.stream = stream.is_boolean() ? std::optional(stream.is_true()) : std::nullopt;
    identify(body);
    // A bare history is not sent as it is, and Anthropic's requests take no such field.
    if (reply_->rule.fill != Fill::none && (body.object().is_array() || body.object()["system"] ||
                                            body.object()["anthropic_version"])) {
        reply_->rule.fill = Fill::none;
    }
    Step& step = add_step();
    step.body = body.object();
    step.choices = body.has_reply() ? body.last("choices") : Value();
    const Extraction fields_only{.merged_fields = extraction_.merged_fields,
                                 .target = extraction_.target};
    ExtractState state;
    for (const Outline::MessagePlace& place : body.outline().history) {
        Delta& delta = step.deltas.emplace_back();
        delta.message = body.message(place);
        delta.whole = delta.last = true;
        // Tags in what a user wrote are no reasoning.
        const bool lifts = extraction_.lifts && delta.message["role"].is("assistant");
        if (extraction_.lifts) {
            state = {}; // Unless text is lifted, what is in the state means nothing here.
        }
        interpret(delta, state, lifts ? extraction_ : fields_only, where);
        if (!delta.answer.empty() && (delta.answer[0] < 'A' || delta.answer[0] > 'Z') &&
            may_open_tag(delta.answer) && delta.message["role"].is("assistant")) {
            look_for_tags(delta.answer);
        }
    }
    end_reply(where);
}

void ReplyBuilder::on_response(const Chunk& chunk, Where where) {
    const Body& body = chunk.body;
    if (reply_->kind != Kind::none && starts_new_reply(chunk, *reply_)) {
        end_stream(false, where);
    }
    if (reply_->kind == Kind::none) {
        reply_->kind = kind_of(chunk);
        progress.has_response = true;
        progress.has_chunks =
            progress.has_chunks || (reply_->kind != Kind::body && !body.last("done").is_true());
    }
    identify(body);
    if (reply_->kind == Kind::stream) {
        remember_chunk(body, reply_->last);
    }
    // Clients read nothing of an error's chunk but the error, so what is owed has to go before it.
    chunk.error ? flush_all(where) : flush_bare_finishes(body, where);

    Step& step = add_step(body);
    const bool last = chunk.error || chunk.framing == Framing::alone;
    for (std::size_t position = 0; position < body.outline().choices.size(); ++position) {
        on_choice(body, position, last, step, where);
    }
    if (body.is_ollama()) {
        on_ollama(body, last, step, where);
    }
    if (chunk.error) {
        report(UpstreamError::from_value(chunk.error), where);
    }
    if (chunk.framing == Framing::alone && reply_->kind != Kind::body) {
        reply_->answered = true; // One chunk by itself is no reply, and cannot be faulted as one.
    }
    if (reply_->kind == Kind::body || chunk.framing == Framing::alone ||
        (body.is_ollama() && body.last("done").is_true())) {
        end_reply(where);
    }
}

void ReplyBuilder::on_choice(const Body& body, std::size_t position, bool last, Step& step,
                             Where where) {
    const Outline::Choice& place = body.outline().choices[position];
    const ChoiceFields choice = body.choice(place);
    const std::string_view finish = choice["finish_reason"].string();
    if (place.delta.place == 0 && place.message.place == 0 && finish.empty()) {
        return;
    }
    const std::size_t slot = route_.slot = reply_->slot_of(choice, position);
    if (settings_.read_only && choice["usage"].has_children() &&
        !body.last("usage").has_children()) {
        reply_->usage = json::minified(choice["usage"].raw()); // Kimi has it here.
    }
    if (!finish.empty()) {
        reply_->finish(slot, finish);
        // Some streams change their id on the way, and the next reply is compared with the last.
        if (const std::string_view id = body["id"].string(); !id.empty()) {
            reply_->id = id;
        }
    }
    if (place.delta.place != 0 || reply_->kind != Kind::body) {
        step.deltas.push_back(
            {body.message(place.delta), choice.object(), slot, false, last || !finish.empty()});
    }
    if (place.delta.place != 0) {
        on_piece(step.deltas.back(), where);
    }
    if (place.message.place != 0 && !(settings_.read_only && reply_->choices[slot].streamed)) {
        step.deltas.push_back({body.message(place.message), {}, slot, true, true});
        on_whole(step.deltas.back(), where);
    }
}

[[gnu::noinline]] void ReplyBuilder::on_ollama(const Body& body, bool last, Step& step,
                                               Where where) {
    const std::size_t slot = route_.slot = reply_->slot_of("0");
    const bool done = body.last("done").is_true();
    progress.is_ollama = true;
    if (done) {
        const std::string_view reason = body.object()["done_reason"].string();
        reply_->finish(slot, reason.empty() ? "stop" : reason);
    }
    step.deltas.push_back({body.message(body.outline().ollama), {}, slot, false, last || done});
    on_piece(step.deltas.back(), where);
}

void ReplyBuilder::on_piece(Delta& delta, Where where) {
    Choice& choice = reply_->choices[delta.slot];
    choice.streamed = choice.streamed || says_anything(delta.message);
    if (choice.state.tags.held() > settings_.max_size) [[unlikely]] {
        report(Verdict::malformed, "more whitespace before a tag than --max-size allows", where);
        delta.last = true;
    }
    const bool writes_tags = reply_->rule.mode == Mode::tags;
    interpret(delta, choice.state,
              choice.state.transcript.empty() ? extraction_ : later_extraction_, where);
    if (!choice.owed &&
        (choice.state.tags.held() > 0 || (writes_tags && !delta.reasoning.empty()))) {
        choice.owed = true;
        reply_->owed.push_back(delta.slot);
    }
    count(delta);
}

void ReplyBuilder::on_whole(Delta& delta, Where where) {
    Choice& choice = reply_->choices[delta.slot];
    ExtractState state;
    state.source_field = choice.state.source_field;
    interpret(delta, state, extraction_, where);
    if (settings_.read_only && reply_->kind != Kind::body) {
        delta.reasoning = increment(delta.reasoning, choice.cumulative_reasoning);
        delta.answer = increment(delta.answer, choice.cumulative_answer);
    }
    if (!choice.streamed) {
        count(delta);
    }
}

void ReplyBuilder::interpret(Delta& delta, ExtractState& state, const Extraction& extraction,
                             Where where) {
    const Mode mode = reply_->rule.mode;
    const std::string_view obstacle =
        settings_.shows_text ? "" : find_obstacle(delta.message, mode);
    if (obstacle.empty()) [[likely]] {
        interpreter_.read(delta, state, extraction);
        delta.reasoning = settings_.shows_text && mode == Mode::strip ? "" : delta.reasoning;
    } else {
        interpret_warily(delta, state, extraction, obstacle, where);
    }
}

// If the message has to stay as it is, so does the stream's state. A trial reading tells.
[[gnu::noinline]] void ReplyBuilder::interpret_warily(Delta& delta, ExtractState& state,
                                                      const Extraction& extraction,
                                                      std::string_view obstacle, Where where) {
    Delta trial = delta;
    ExtractState forked{state.tags.fork(), {}, std::max(state.source_field, source_fields.size())};
    interpreter_.read(trial, forked, extraction);
    if (has_reasoning_to_write(trial, reply_->rule.mode)) {
        (delta = trial).blocked = true;
        report(Verdict::malformed, obstacle, where);
        return;
    }
    const Source source_field = state.source_field;
    interpreter_.read(delta, state, extraction);
    state.source_field = source_field; // Text that is not passed on makes no later field a repeat.
    delta.merged = false;
}

void ReplyBuilder::count(const Delta& delta) {
    const bool answers = delta.answers();
    if (answers) {
        if (std::string& start = reply_->answer_start;
            reply_->answered ? !start.empty() && start.size() < 64 : may_open_tag(delta.answer)) {
            start += json::start_of(delta.answer, 64);
        }
        reply_->answered = progress.answered = true;
    }
    progress.tokens += answers || delta.source != no_source || !delta.kept.empty() ? 1U : 0U;
}

[[gnu::noinline]] void ReplyBuilder::look_for_tags(std::string_view answer) {
    const Mode mode = reply_->rule.mode;
    if (!progress.has_unread_tags && !extraction_.lifts && mode != Mode::off &&
        mode != Mode::tags) {
        const std::string text = json::unescaped(json::start_of(answer, 64));
        progress.has_unread_tags = std::ranges::any_of(settings_.tags.all(), [&](const Tag& tag) {
            return trim_front(text).starts_with(tag.opening);
        });
    }
}

// Notes which reply this is and, by its model, which rule serves it.
void ReplyBuilder::identify(const Body& body) {
    Reply& reply = *reply_;
    const bool first = reply.events == 0;
    if (!first && !reply.model.empty() && !settings_.response.depend_on_model()) {
        return;
    }
    if (reply.id.empty() && reply.kind > Kind::body) {
        reply.id = body["id"].string();
        reply.created = body["created"].is_number() ? body["created"].raw() : "";
    }
    const std::string_view model = body["model"].string();
    const bool is_new = !model.empty() && model != reply.model;
    // A rule that has held text back or opened a block has to see that through.
    reply.model_waits = is_new && !first && !reply.owed.empty();
    if (first || (is_new && !reply.model_waits)) {
        const bool is_response = reply.kind != Kind::request;
        reply.model = model;
        if (progress.model.empty()) {
            progress.model = model;
        }
        reply.rule = (is_response ? settings_.response : settings_.request).for_model(model);
        extraction_ = extraction_for(settings_, reply.rule.mode, is_response);
        // Under `tags`, a block that follows other reasoning may be its mirror, and is lifted too.
        later_extraction_ = extraction_;
        later_extraction_.tags = extraction_.lifts ? settings_.tags.all() : extraction_.tags;
    }
}

// A finish that comes with no delta has no place for what its choice is still owed.
void ReplyBuilder::flush_bare_finishes(const Body& body, Where where) {
    std::vector<std::size_t> slots;
    const auto& choices = body.outline().choices;
    for (std::size_t position = 0; position < choices.size() && !reply_->owed.empty(); ++position) {
        const ChoiceFields choice = body.choice(choices[position]);
        if (choices[position].delta.place == 0 && !choice["finish_reason"].string().empty()) {
            slots.push_back(reply_->slot_of(choice, position));
        }
    }
    flush(slots, where);
}

[[gnu::noinline]] void ReplyBuilder::flush(std::span<const std::size_t> slots, Where where) {
    if (slots.empty()) {
        return;
    }
    Step& step = add_step();
    step.flushes = true;
    for (const std::size_t slot : slots) {
        step.deltas.push_back({.slot = slot, .last = true});
        on_piece(step.deltas.back(), where);
        reply_->choices[slot].owed = false;
    }
}

void ReplyBuilder::flush_all(Where where) {
    if (std::vector<std::size_t> slots = std::exchange(reply_->owed, {}); !slots.empty()) {
        std::ranges::sort(slots);
        flush(slots, where);
        reply_->owed.clear();
    }
}

[[gnu::noinline]] void ReplyBuilder::end_stream(bool marked, Where where) {
    if (reply_->kind == Kind::none) {
        return;
    }
    flush_all(where);
    progress.ended_whole = marked || reply_->finished();
    if (!marked && !reply_->finished() && reply_->verdict < Verdict::incomplete) {
        report(Verdict::incomplete,
               reply_->kind == Kind::ollama_stream
                   ? "incomplete: the stream ended before \"done\":true"
                   : "incomplete: the stream ended with no finish_reason and no [DONE]",
               where);
    }
    end_reply(where);
}

[[gnu::noinline]] void ReplyBuilder::end_reply(Where where) {
    const std::string_view finish = reply_->first_finish();
    if (!reply_->answered && reply_->verdict == Verdict::ok && reply_->kind > Kind::request) {
        report(Verdict::ok,
               "note: the reply has no answer" +
                   (finish.empty() ? "" : "; finish_reason is " + printable(finish, 40)),
               where);
    }
    if (!reply_->answer_start.empty() && may_open_tag(reply_->answer_start)) {
        look_for_tags(reply_->answer_start);
    }
    if (!reply_->choices.empty()) {
        progress.finish = finish;
    }
    const bool has_step = !steps().empty() && steps().back().reply == reply_;
    (has_step ? steps_end_[-1] : add_step()).ends = true;
    ++progress.replies;
    reply_ = reply_ == &replies_.back() ? replies_.data() : reply_ + 1;
    reply_->reset();
    route_ = {};
}

[[gnu::noinline]] void ReplyBuilder::report(Verdict verdict, std::string_view message,
                                            Where where) {
    progress.began_with_fault = progress.began_with_fault || progress.events == 0;
    where.diagnostics.add({verdict, std::string(message), where.line});
    reply_->verdict = std::max(reply_->verdict, verdict);
}

[[gnu::noinline]] void ReplyBuilder::report(UpstreamError error, Where where) {
    if (reply_->error && error.message.empty()) {
        return; // This is only the name of an event whose data has told the error.
    }
    flush_all(where);
    route_ = {};
    error.http_status = http_status;
    ++progress.errors;
    progress.has_response = true;
    progress.request_at_fault = progress.request_at_fault || error.blames_request();
    report(Verdict::error, error.describe(), where);
    reply_->kind = reply_->kind == Kind::none ? Kind::stream : reply_->kind;
    if (!reply_->error) {
        reply_->error = std::move(error);
    }
}

Step& ReplyBuilder::add_step() {
    Step& step = *steps_end_++;
    step.reply = reply_;
    step.deltas.clear();
    step.body = step.choices = {};
    step.flushes = step.ends = false;
    return step;
}

Step& ReplyBuilder::add_step(const Body& body) {
    ++reply_->events;
    Step& step = add_step();
    if (settings_.read_only) {
        step.body = body.object();
        step.choices = body.outline().has_choices_array ? body.last("choices") : Value();
        if (body.last("usage").has_children() || body.last("done").is_true()) {
            note_usage(body, *reply_);
        }
    }
    return step;
}

} // namespace ra::chat
