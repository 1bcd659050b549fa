#pragma once

#include "chat/rewriter.hpp"
#include "format/format.hpp"

namespace ra::format {

// The input in its own form, with the edits that the modes ask for.
class Wire final : public Format {
public:
    explicit Wire(const Context& context) : rewriter_(context.settings), output_(context.output) {}

    void start(std::string_view /*name*/, bool /*live*/) override { states_.clear(); }
    void on_retry(unsigned /*attempt*/, unsigned /*attempts*/) override { states_.clear(); }
    std::string_view on_step(const chat::Step& step, Edits& edits) override;
    void on_bytes(std::string_view bytes, const Edits& edits) override;

private:
    void rewrite(const chat::Delta& delta, const chat::Rule& rule, Edits& edits);
    void make_chunk(const chat::Step& step);

    chat::Rewriter rewriter_;
    Output& output_;
    std::string chunk_;
    std::vector<chat::InlineState> states_; // Under `tags`, each choice has one.
};

} // namespace ra::format
