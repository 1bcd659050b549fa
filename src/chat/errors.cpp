#include "chat/errors.hpp"

#include "base/secrets.hpp"
#include "json/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace ra::chat {
namespace {

using json::Value;

constexpr std::size_t max_message_size = 1000;
constexpr std::size_t max_page_excerpt = 200;

Value only_if(bool holds, Value value) { return holds ? value : Value(); }

Value error_member(Value error) {
    return only_if((error.is_object() || error.is_string()) && !error.is_empty(), error);
}

// Each row is one way in which servers report an error. It gives the value that describes it.
constexpr auto body_error_shapes = std::tuple{
    [](const Body& body) { return error_member(body["error"]); },
    [](const Body& body) { return only_if(body["object"].is("error"), body.object()); },
    [](const Body& body) { // MiniMax
        const Value status = body["base_resp"]["status_code"];
        return only_if(!status.is_empty() && status.bare() != "0", body["base_resp"]);
    },
};
constexpr auto choice_error_shapes = std::tuple{
    [](const ChoiceFields& choice) { return error_member(choice["error"]); },
    [](const ChoiceFields& choice) {
        return only_if(is_failure(choice["finish_reason"].string()), choice["finish_reason"]);
    },
};

Value first_match(const auto& shapes, const auto& object) {
    Value error;
    std::apply([&](auto... shape) { static_cast<void>(((error = shape(object)) || ...)); }, shapes);
    return error;
}

std::string as_text(Value value) {
    return value.is_string() ? json::unescaped(value.string()) : json::minified(value.raw());
}

} // namespace

[[gnu::noinline]] UpstreamError UpstreamError::from_value(Value error) {
    if (!error.is_object()) {
        return from_text(error.has_key("finish_reason")
                             ? "finish_reason is " + std::string(error.raw())
                             : as_text(error));
    }
    UpstreamError result;
    result.json = json::minified(error.raw());
    result.message = result.json;
    for (const std::string_view key : {"title", "status_msg", "error", "detail", "message"}) {
        if (!error[key].is_empty()) {
            result.message = as_text(error[key]);
        }
    }
    result.type = json::unescaped(error["type"].string());
    for (const std::string_view key : {"raw_status_code", "status", "status_code", "code"}) {
        const Value code = error[key];
        if (!code.is_empty() && (code.is_string() || code.is_number())) {
            result.code = code.raw();
        }
        if (const auto number = parse_count(code.bare())) {
            result.numbers.push_back(*number);
        }
    }
    return result;
}

[[gnu::noinline]] UpstreamError UpstreamError::from_text(std::string_view text) {
    UpstreamError result;
    result.message = text;
    result.json = fmt::format(R"({{"message":{}}})", json::quoted(text));
    return result;
}

UpstreamError UpstreamError::from_page(std::string_view page) {
    constexpr std::string_view opening = "<title>";
    if (const std::size_t title = lowered(page).find(opening); title != std::string::npos) {
        page.remove_prefix(title + opening.size());
        page = page.substr(0, page.find('<'));
    }
    UpstreamError result = from_text(page = trim(page.substr(0, max_page_excerpt)));
    // Without curl's -i, "404 Not Found" is all that shows the status.
    if (const auto status = parse_count(page.substr(0, page.find(' ')))) {
        result.numbers.push_back(*status);
    }
    return result;
}

std::string UpstreamError::describe() const {
    std::string labels;
    const auto label = [&](std::string_view text) {
        if (!text.empty() && !contains(labels, text)) {
            labels.append(labels.empty() ? "" : ", ").append(printable(text, 80));
        }
    };
    label(http_status != 0 ? fmt::format("HTTP {}", http_status) : "");
    label(code.starts_with('"') ? code.substr(1, code.size() - 2) : code);
    label(type);
    for (const std::uint64_t number : numbers) {
        label(std::to_string(number));
    }
    return fmt::format("upstream error{}{}{}", labels.empty() ? "" : " (" + labels + ")",
                       message.empty() ? "" : ": ", printable(masked(message), max_message_size));
}

std::string UpstreamError::code_json() const {
    return !code.empty() ? code : http_status != 0 ? std::to_string(http_status) : "null";
}

bool UpstreamError::blames_request() const {
    const auto is_refusal = [](std::uint64_t status) {
        return status >= 400 && status < 500 && status != 408 && status != 429;
    };
    // Servers have codes of their own too, which say nothing about this.
    const auto is_status = [](std::uint64_t number) { return number >= 400 && number < 600; };
    if (http_status != 0 || std::ranges::any_of(numbers, is_status)) {
        return is_refusal(http_status) || std::ranges::any_of(numbers, is_refusal);
    }
    return type == "invalid_request_error" || type == "authentication_error" ||
           type == "permission_error" || type == "not_found_error";
}

bool is_failure(std::string_view finish_reason) {
    return finish_reason.ends_with("error") || finish_reason == "abort" ||
           finish_reason == "aborted" || finish_reason == "insufficient_system_resource";
}

Value find_error(const Body& body) {
    Value error = first_match(body_error_shapes, body);
    for (const Outline::Choice& choice : body.outline().choices) {
        error = error ? error : first_match(choice_error_shapes, body.choice(choice));
    }
    return error;
}

bool is_unwrapped_error(Value body) {
    const Value detail = body["detail"];
    return (detail && detail.node()->span + 1 == body.node()->span) ||
           (body["message"].is_string() && body["type"] && body["code"]);
}

} // namespace ra::chat
