#pragma once

#include "chat/reply.hpp"
#include "json/parser.hpp"

#include <string>

namespace ra::format {

// A response's token counts: the last that it gave.
class Usage {
public:
    void note(const chat::Body& body, const chat::Reply& reply) {
        if (reply.kind == chat::Reply::Kind::request) {
            return; // its `usage` is a setting
        }
        if (body.last(chat::BodyKey::usage).has_children() ||
            body.last(chat::BodyKey::done).is_true()) {
            read(body);
        }
    }
    void clear() { json_.clear(); }

    bool known() const { return !json_.empty(); }
    std::string json() const;
    // As "12 in, 34 out (20 reasoning)".
    std::string describe(json::Parser& parser) const;

private:
    void read(const chat::Body& body);

    std::string json_;
};

} // namespace ra::format
