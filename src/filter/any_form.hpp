#pragma once

#include "cassette/search.hpp"
#include "filter/form.hpp"
#include "wire/sniff.hpp"

#include <memory>
#include <string>

namespace ra::filter {

// An input of any form: it passes a BOM and whitespace, and hands the rest to the form that it
// finds.
class AnyForm final : public Form {
public:
    struct Hints {
        bool named_yaml = false;
        bool http_body = false;
        bool may_be_empty = false;
        wire::Syntax resumes =
            wire::Syntax::undecided; // it is a later part of an input in this form
    };

    AnyForm(const Context& context, Hints hints);

    std::size_t consume(const wire::Window& window, Edits& edits) override;
    std::string heartbeat() const override;
    std::uint64_t line() const override { return form_ ? form_->line() : context_.first_line; }
    bool at_rest() const override { return form_ && form_->at_rest(); }
    void skip_lines(std::uint64_t count) override { form_->skip_lines(count); }

    std::optional<std::string> body_start() const override {
        return syntax_ == wire::Syntax::http ? form_->body_start() : start_;
    }

    wire::Syntax syntax() const { return syntax_; }
    // Nothing but whitespace so far.
    bool blank() const { return start_.empty(); }
    // The first bytes after that.
    std::string_view start() const { return start_; }

private:
    std::size_t skip_lead(const wire::Window& window);
    void choose_form(const wire::Window& window);
    void make_form();
    void note_start(std::string_view bytes, std::size_t finished);

    Context context_;
    Hints hints_;
    wire::Syntax syntax_;
    std::unique_ptr<Form> form_;
    std::string start_;
    std::size_t start_finished_ = 0; // how much of it has left the window
    bool past_bom_ = false;
    bool after_cr_ = false;
};

// The search for bodies in a cassette in this context.
cassette::Search cassette_search(const Context& context);

} // namespace ra::filter
