#pragma once

#include "filter/filter.hpp"
#include "format/format.hpp"
#include "format/merged_message.hpp"
#include "format/usage.hpp"

#include <vector>

namespace ra::format {

// Each stream as the one body that it adds up to. That body then goes through a filter of its own,
// so the modes do to it what they do to any other.
class Json final : public View {
public:
    Json(const chat::Settings& settings, Output& output);

    void on_body(const chat::Body& body, const chat::Reply& reply) override;
    void on_choice(json::Value choice, std::size_t slot) override;
    void on_delta(const chat::Delta& delta, const chat::Reply& reply, std::size_t slot) override;
    void on_end(const chat::Reply& reply) override;
    std::string heartbeat() const override { return "\n"; }

private:
    struct Choice {
        Merged members;
        MergedMessage message;
    };

    void merge_members(json::Value::Iterator member, json::Value::Iterator end,
                       std::string_view text, std::string& last_text);
    Choice& choice_at(std::size_t slot);
    std::string assemble(const chat::Reply& reply);

    chat::Settings settings_;
    filter::Filter filter_;
    Output& output_;
    std::string whole_; // a request or a body, which needs no assembly
    Merged members_;
    std::string before_choices_; // in the last chunk
    std::string after_choices_;
    std::vector<Choice> choices_;
    Usage usage_;
};

} // namespace ra::format
