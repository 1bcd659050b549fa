#pragma once

#include "format/merged_message.hpp"
#include "format/wire.hpp"

#include <vector>

namespace ra::format {

// Writes each stream as the one body that it adds up to. That body is then rewritten like any
// other.
class Json final : public Format {
public:
    explicit Json(const Context& context);

    std::string_view on_step(const chat::Step& step, Edits& edits) override;

private:
    struct Choice {
        Merged members;
        MergedMessage message;
    };

    void merge_members(json::Value::Iterator member, json::Value::Iterator end,
                       std::string_view text, std::string& last_text);
    void on_delta(const chat::Delta& delta, const chat::Reply& reply) override;
    std::string assemble(const chat::Reply& reply);
    void write(std::string_view body);

    chat::Settings settings_;
    chat::ReplyBuilder replies_{settings_};
    Wire wire_;
    json::Parser parser_;
    json::Document document_;
    Merged members_;
    std::string before_choices_; // The last chunk had this text around its choices.
    std::string after_choices_;
    std::vector<Choice> choices_;
};

} // namespace ra::format
