#include "embedded/scope.hpp"

#include "embedded/headers.hpp"

namespace ra::embedded {
namespace {

// No recorder keeps a body further than this below its exchange.
constexpr unsigned max_levels = 5;

} // namespace

template <class Test> const Scope* Scope::find(Test test, unsigned levels) const {
    const Scope* scope = this;
    for (; scope != nullptr && levels > 0 && !test(*scope); --levels) {
        scope = scope->parent;
    }
    return levels > 0 ? scope : nullptr;
}

unsigned Scope::levels_to_body() const {
    if (!levels_to_body_) {
        const std::string_view key = value.key();
        const bool is_body = is_word(key, "body") || is_word(key, "parsed_body") ||
                             key.ends_with("Body") || is_word(key, "postData");
        levels_to_body_ = is_body             ? 0
                          : parent != nullptr ? parent->levels_to_body() + 1
                                              : max_levels;
    }
    return *levels_to_body_;
}

bool Scope::under_body() const { return levels_to_body() < max_levels; }

bool Scope::may_be_body() const {
    const std::string_view key =
        value.key().empty() && parent != nullptr ? parent->value.key() : value.key();
    return key == "text" || key == "content" || key == "response" || under_body();
}

bool Scope::errors_count() const {
    if (find([](const Scope& scope) { return scope.value.has_key("body"); }, max_levels) !=
        nullptr) {
        return subject() <= Subject::chat;
    }
    return may_be_body() && value.is_string() && subject() == Subject::chat;
}

bool Scope::in_hashed_request() const {
    return find(
               [](const Scope& scope) {
                   return scope.value.has_key("request") && scope.parent->value["_id"] &&
                          scope.parent->value["_order"];
               },
               max_levels) != nullptr;
}

const Scope* Scope::element() const {
    return find(
        [](const Scope& scope) {
            return scope.parent != nullptr && scope.parent->value.is_array();
        },
        3);
}

Subject Scope::subject() const {
    if (!subject_) {
        const std::string_view whole = value.is_object() ? recorded_url(value) : std::string_view();
        const std::string_view url = whole.substr(0, whole.find('?'));
        subject_ = url.ends_with("chat/completions") || url.ends_with("/api/chat") ? Subject::chat
                   : url.ends_with("/v1/messages") || url.ends_with("/v2/chat") ? Subject::other_api
                   : !url.empty()                                               ? Subject::other
                   : parent != nullptr                                          ? parent->subject()
                                                                                : Subject::unknown;
    }
    return *subject_;
}

void Scope::note_request(bool is_request) {
    for (Scope* scope = this; is_request && scope != nullptr && !scope->value.is_array();
         scope = scope->parent) {
        scope->subject_ = Subject::chat;
    }
}

std::string_view Scope::encoding() const {
    const Scope* const owner = find(
        [](const Scope& scope) {
            scope.encoding_ = scope.encoding_ ? scope.encoding_ : recorded_encoding(scope.value);
            return scope.encoding_ != "";
        },
        2);
    return owner != nullptr ? owner->encoding_.value_or("") : "";
}

void Scope::correct_lengths(CassetteEditor& editor) {
    if (resizes.empty()) {
        return;
    }
    const std::vector<json::Value> lengths = recorded_lengths(value);
    for (const json::Value length : lengths) {
        const auto resize = std::ranges::find(resizes, parse_count(length.bare()), &Resize::from);
        if (resize != resizes.end() && resize->to != resize->from) {
            Edits edits(length.bare());
            edits.replace(length.bare(), std::to_string(resize->to));
            editor.change_scalar(length, length.bare(), edits);
        }
    }
    const bool is_wrapper = may_be_body() && (!value.has_key("response") || value.is_array());
    if (lengths.empty() && is_wrapper && parent != nullptr) {
        parent->resizes.insert(parent->resizes.end(), resizes.begin(), resizes.end());
    }
    resizes.clear();
}

} // namespace ra::embedded
