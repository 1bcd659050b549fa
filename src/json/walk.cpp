#include "json/walk.hpp"

#include "json/scalars.hpp"

#include <simdjson.h>

namespace ra::json {

static_assert(padding >= simdjson::SIMDJSON_PADDING);

const char* const too_deep = "nested deeper than the limit of 1024";

namespace {

namespace ondemand = simdjson::ondemand;

constexpr const char* bad_structure = "a comma, colon, quote or bracket is missing or misplaced";

// On-Demand checks only what it is asked for, and its typed getters refuse valid input such as
// half a surrogate pair or 1e999. So every value is visited, and scalars are read as raw tokens.
class Visitor {
public:
    explicit Visitor(Document& document) : text_(document.text), nodes_(document.nodes) {}

    Flaw flaw() const { return flaw_; }

    bool container(ondemand::value value, const char* start, const char* begin, std::size_t depth) {
        if (depth > max_depth) {
            return fail(too_deep, begin);
        }
        const std::size_t index = nodes_.size();
        nodes_.push_back({offset(start), offset(begin), offset(begin), 1});
        const bool valid = *begin == '{' ? members(value, depth) : elements(value, depth);
        nodes_[index].span = static_cast<std::uint32_t>(nodes_.size() - index);
        return valid;
    }

private:
    [[gnu::always_inline]] bool members(ondemand::value value, std::size_t depth) {
        ondemand::object object;
        if (value.get_object().get(object) != simdjson::SUCCESS) {
            return fail_after_last();
        }
        for (auto member : object) {
            if (member.error() != simdjson::SUCCESS) {
                return fail_after_last();
            }
            ondemand::field& field = member.value_unsafe();
            if (!child(field.value(), field.key().raw() - 1, depth)) {
                return false;
            }
        }
        return true;
    }

    [[gnu::always_inline]] bool elements(ondemand::value value, std::size_t depth) {
        ondemand::array array;
        if (value.get_array().get(array) != simdjson::SUCCESS) {
            return fail_after_last();
        }
        bool after_number = false;
        for (auto element : array) {
            if (element.error() != simdjson::SUCCESS) {
                return fail_after_last();
            }
            const std::size_t index = nodes_.size();
            if (!child(element.value_unsafe(), nullptr, depth)) {
                return false;
            }
            const bool number = Value(text_.data(), &nodes_[index]).is_number();
            if (number && after_number) {
                nodes_[index - 1].end = nodes_[index].end;
                nodes_.resize(index);
            }
            after_number = number;
        }
        return true;
    }

    [[gnu::always_inline]] bool child(ondemand::value value, const char* key, std::size_t depth) {
        std::string_view token = value.raw_json_token();
        const char* const begin = token.data();
        const char* const start = key != nullptr ? key : begin;
        if (*begin == '{' || *begin == '[') {
            return container(value, start, begin, depth + 1);
        }
        token = trim_back(token);
        // simdjson has checked each string but for its escapes.
        if (*begin != '"' && !is_scalar(token)) {
            return fail("a value is not a string, a number, true, false or null", begin);
        }
        nodes_.push_back({offset(start), offset(begin), offset(end_of(token)), 1});
        return true;
    }

    std::uint32_t offset(const char* at) const {
        return static_cast<std::uint32_t>(at - text_.data());
    }
    bool fail(const char* cause, const char* at) {
        flaw_ = {cause, at};
        return false;
    }
    bool fail_after_last() { return fail(bad_structure, text_.data() + nodes_.end()[-1].end); }

    std::string_view text_;
    Array<Node>& nodes_;
    Flaw flaw_;
};

// In a text that is otherwise valid, every backslash is in a string.
Flaw check_escapes(std::string_view text) {
    for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at)) {
        const char* const end = escape_end(&text[at], end_of(text));
        if (end == nullptr) {
            return {"a string has an invalid escape", &text[at]};
        }
        at = static_cast<std::size_t>(end - text.data());
    }
    return {};
}

Flaw explain(simdjson::error_code error, std::string_view text) {
    switch (error) {
    case simdjson::UTF8_ERROR:
        return {"the text is not UTF-8", text.data()};
    case simdjson::UNESCAPED_CHARS:
        return {"a string has a raw control character", text.data()};
    case simdjson::UNCLOSED_STRING:
        return {"a string is not closed", text.data()};
    case simdjson::MEMALLOC:
        throw std::bad_alloc();
    default:
        return {bad_structure, text.data()};
    }
}

} // namespace

struct Walker::Parser : ondemand::parser {};

Walker::Walker() : parser_(std::make_unique<Parser>()) {}
Walker::~Walker() = default;

Flaw Walker::walk(std::string_view text, Document& document) {
    if (!text.starts_with('{') && !text.starts_with('[')) {
        return {"expected { or [", text.data()};
    }
    if (text.size() > parser_->capacity()) {
        // On-Demand's own depth check aborts, so ours has to come first.
        const auto error =
            parser_->allocate(std::max<std::size_t>(text.size(), 16384), max_depth + 8);
        if (error != simdjson::SUCCESS) {
            return explain(error, text);
        }
    }
    ondemand::document parsed;
    ondemand::value root;
    auto error = parser_->iterate(text.data(), text.size(), text.size() + padding).get(parsed);
    if (error != simdjson::SUCCESS || (error = parsed.get_value().get(root)) != simdjson::SUCCESS) {
        return explain(error, text);
    }
    document.text = text;
    document.nodes.clear();
    Visitor visitor(document);
    if (!visitor.container(root, text.data(), text.data(), 1)) {
        return visitor.flaw();
    }
    if (const char* rest = nullptr; parsed.current_location().get(rest) == simdjson::SUCCESS) {
        return {"more follows the value", rest};
    }
    return check_escapes(text);
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::string minified(std::string_view text) {
    std::string result(text.size() + padding, '\0');
    std::size_t size = 0;
    if (simdjson::minify(text.data(), text.size(), result.data(), size) != simdjson::SUCCESS) {
        return std::string(text);
    }
    result.resize(size);
    return result;
}

} // namespace ra::json
