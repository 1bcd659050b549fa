#pragma once

#include "embedded/search.hpp"
#include "filter/form.hpp"
#include "framing/sniff.hpp"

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
        framing::Syntax resumes =
            framing::Syntax::undecided; // it is a later part of an input in this form
    };

    AnyForm(const Context& context, Hints hints);

    std::size_t consume(const framing::Window& window, Edits& edits) override;
    std::string heartbeat() const override;
    std::uint64_t line() const override { return form_ ? form_->line() : context_.first_line; }
    bool idle() const override { return form_ && form_->idle(); }
    void skip_lines(std::uint64_t count) override { form_->skip_lines(count); }

    std::optional<std::string> body_start() const override {
        return syntax_ == framing::Syntax::http ? form_->body_start() : start_;
    }

    framing::Syntax syntax() const { return syntax_; }
    // Nothing but whitespace so far.
    bool blank() const { return start_.empty(); }
    // The first bytes after that.
    std::string_view start() const { return start_; }

private:
    std::size_t skip_lead(const framing::Window& window);
    void choose_form(const framing::Window& window);
    void make_form();
    void note_start(std::string_view bytes, std::size_t finished);

    Context context_;
    Hints hints_;
    framing::Syntax syntax_;
    std::unique_ptr<Form> form_;
    std::string start_;
    std::size_t start_finished_ = 0; // how much of it has left the window
    bool past_bom_ = false;
    bool after_cr_ = false;
};

// The search for bodies in a cassette in this context.
embedded::Search cassette_search(const Context& context);

} // namespace ra::filter
