#include "format/usage.hpp"

#include "base/buffer.hpp"
#include "json/parser.hpp"

#include <fmt/format.h>

namespace ra::format {

void Usage::read(const chat::Body& body) {
    if (const json::Value usage = body.last(chat::BodyKey::usage); usage.is_object()) {
        json_ = usage.raw();
        return;
    }
    const auto prompt = parse_count(body.object()["prompt_eval_count"].raw());
    if (const auto completion = parse_count(body.object()["eval_count"].raw())) {
        json_ = fmt::format(R"({{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{}}})",
                            prompt.value_or(0), *completion, prompt.value_or(0) + *completion);
    }
}

std::string Usage::json() const { return known() ? json::minified(json_) : "null"; }

std::string Usage::describe(json::Parser& parser) const {
    const Buffer text(json_);
    json::Document document;
    if (parser.parse(text.view(), document)) {
        return "";
    }
    const json::Value usage = document.root();
    const auto count = [](json::Value value) { return value.is_number() ? value.raw() : "?"; };
    const json::Value nested = usage["completion_tokens_details"]["reasoning_tokens"];
    const auto reasoning =
        parse_count((nested ? nested : usage["reasoning_tokens"]).raw()).value_or(0);
    return fmt::format("{} in, {} out{}", count(usage["prompt_tokens"]),
                       count(usage["completion_tokens"]),
                       reasoning > 0 ? fmt::format(" ({} reasoning)", reasoning) : "");
}

} // namespace ra::format
