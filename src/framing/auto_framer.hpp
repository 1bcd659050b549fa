#pragma once

#include "framing/frame.hpp"
#include "framing/sniff.hpp"

#include <memory>

namespace ra::framing {

// What is known about an input before its first byte.
struct Hints {
    bool named_yaml = false;
    bool http_body = false;
    bool may_be_empty = false;
    Syntax resumes = Syntax::undecided; // It is a later part of an input in this form.
};

// Frames an input of any form. It passes a BOM and whitespace, tells the form from what follows,
// and hands the rest to that form's framer.
class AutoFramer final : public Framer {
public:
    AutoFramer(const Context& context, Hints hints);

    std::size_t read(const Window& window, Edits& edits) override;
    std::optional<std::string> heartbeat() const override;
    std::uint64_t line() const override { return framer_ ? framer_->line() : context_.first_line; }
    bool idle() const override { return framer_ && framer_->idle(); }
    void skip_lines(std::uint64_t count) override { framer_->skip_lines(count); }

    Syntax syntax() const { return syntax_; }
    // The first bytes after the whitespace.
    std::string_view start() const { return start_; }

private:
    std::size_t skip_lead(const Window& window);
    void choose_framer(const Window& window);
    void make_framer();
    std::size_t read_unframed(const Window& window, Edits& edits);

    Context context_;
    Hints hints_;
    Syntax syntax_;
    std::unique_ptr<Framer> framer_;
    std::string start_;
    std::size_t start_finished_ = 0; // So much of `start_` has left the window.
    bool past_bom_ = false;
    bool after_cr_ = false;
    bool passing_ = false; // The input has been reported, and the rest of it passes.
};

} // namespace ra::framing
