#include "filter/json_form.hpp"

#include "filter/any_form.hpp"
#include "json/scalars.hpp"

namespace ra::filter {
namespace {

using Damage = json::BracketMatcher::Damage;
using Kind = framing::Record::Kind;

// Takes the first of the values that stand back to back in a record.
std::string_view take_value(std::string_view& values) {
    const std::string_view value = values.substr(0, json::BracketMatcher().feed(values));
    values = trim_front(values.substr(value.size()));
    return value;
}

} // namespace

std::size_t JsonForm::consume(const framing::Window& window, Edits& edits) {
    framing::Record record;
    while (framer_.next(window, record)) {
        context_.at_line(record.line);
        if (record.kind == Kind::line) [[likely]] {
            take_line(record, edits);
        } else if (record.kind == Kind::values) {
            take_values(record, edits);
        } else {
            take_fault(record);
        }
    }
    if (window.at_end) {
        finish(window, edits);
    }
    return framer_.release();
}

void JsonForm::take_line(const framing::Record& record, Edits& edits) {
    if (!context_.scanner.scan(record.text)) [[likely]] {
        take_scanned(record.text, record.line, edits);
    } else if (record.text == "[DONE]") {
        context_.pipeline.end_stream(true);
        place_added_chunk(record.text, edits);
    } else if (json::is_scalar(record.text)) {
        ++values_;
    } else {
        framer_.reject(record);
    }
}

void JsonForm::take_values(const framing::Record& record, Edits& edits) {
    if (!context_.scanner.scan(record.text)) {
        take_scanned(record.text, record.line, edits);
        return;
    }
    LineCounter lines(record.text.data(), record.line);
    // None is edited unless all are valid.
    for (std::string_view rest = record.text; !rest.empty();) {
        if (const json::ParseError parse_error = context_.scanner.scan(take_value(rest))) {
            context_.at_line(lines.line_at(parse_error.at));
            context_.report_invalid(parse_error.cause);
            context_.pipeline.end_fault();
            ++values_;
            framer_.reject(record);
            return;
        }
    }
    for (std::string_view rest = record.text; !rest.empty();) {
        const std::string_view value = take_value(rest);
        const std::uint64_t line = lines.line_at(value.data());
        context_.at_line(line);
        context_.scanner.scan(value);
        take_scanned(value, line, edits);
    }
}

void JsonForm::take_scanned(std::string_view text, std::uint64_t line, Edits& edits) {
    const chat::Body body = context_.scanner.body();
    const bool taken = context_.pipeline.take(body, chat::Framing::record, edits);
    place_added_chunk(text, edits);
    const bool is_no_reply = context_.pipeline.expects_chat && !context_.embedded() &&
                             body.object().is_object() &&
                             !context_.pipeline.progress().has_other_api;
    if (++values_ == 1 && !taken && (is_no_reply || chat::is_unwrapped_error(body.object())) &&
        !chat::find_error(body)) {
        lone_error_ = chat::UpstreamError::from_value(body.object());
    }
    if (!taken) {
        search_inside(text, line, edits);
    }
}

void JsonForm::search_inside(std::string_view text, std::uint64_t line, Edits& edits) {
    const json::Value root = context_.scanner.body().object();
    if (context_.embedded() && !root.is_array()) {
        return;
    }
    if (!search_) {
        search_.emplace(cassette_search(context_));
    }
    embedded::JsonEditor store(text, context_.embedded() ? context_.pipeline.line : line, edits);
    search_->run(root, text, store, root.is_array());
}

void JsonForm::take_fault(const framing::Record& record) {
    ++values_;
    if (record.kind == Kind::cut) {
        context_.report_cut();
    } else if (record.kind == Kind::oversized) {
        context_.report_oversized("a record");
    } else if (record.damage == Damage::depth) {
        context_.report_invalid(json::too_deep);
    } else {
        context_.report_invalid(
            record.damage == Damage::open_string
                ? "a line ends inside a string"
                : "a comma or bracket is missing, or text stands outside the value");
    }
    context_.pipeline.end_fault();
}

void JsonForm::place_added_chunk(std::string_view before, Edits& edits) {
    if (const std::string_view chunk = context_.pipeline.take_added_chunk(); !chunk.empty())
        [[unlikely]] {
        edits.replace(start_point(before), chunk, framer_.lines().ending_before());
    }
}

void JsonForm::finish(const framing::Window& window, Edits& edits) {
    if (lone_error_ && values_ == 1) {
        context_.pipeline.report(*lone_error_);
    }
    if (context_.continues) {
        return;
    }
    context_.pipeline.end_stream(false);
    if (const std::string_view chunk = context_.pipeline.take_added_chunk(); !chunk.empty()) {
        const std::string_view end = framer_.lines().usual_ending();
        edits.replace(end_point(window.bytes), framer_.lines().mid_line() ? end : "", chunk, end);
    }
}

std::string JsonForm::heartbeat() const { return framer_.between_records() ? "\n" : ""; }

} // namespace ra::filter
