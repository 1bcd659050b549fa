#pragma once

#include "base/output.hpp"
#include "filter/any_form.hpp"

#include <optional>
#include <span>

namespace ra::filter {

// The whole filter, with no I/O: it takes an input's bytes as they come, and gives the output's.
class Filter {
public:
    struct Options {
        bool drop_comments = false;
        bool memo = true;
    };

    Filter(const chat::Settings& settings, Options options, chat::Listener* listener = nullptr);

    // Begins an input. The memory and the shapes learnt from the last one are kept.
    void start(AnyForm::Hints hints = {});

    // Room for more input, and the word that `count` bytes were put there. An empty buffer gets
    // room for two reads, so that an unfinished line does not make it move.
    std::span<char> prepare(std::size_t size) {
        return {input_.prepare(input_.empty() ? 2 * size : size), size};
    }
    void take(std::size_t count);
    void take(std::string_view bytes);
    void take_end();

    // For when memory has run out: what has not been given, and all that follows, passes unread.
    void give_up();

    // After each take: writes what is finished, or drops it if there is no output.
    void give(Output* output);

    // What keeps a connection alive now, if it is written after all that was given, or else before
    // it. There is no answer for as long as the form of the body is not known.
    std::optional<std::string> heartbeat(bool ahead_of_output) const {
        const framing::Syntax syntax = form_->syntax();
        if (syntax == framing::Syntax::undecided ||
            (syntax == framing::Syntax::http && (ahead_of_output || !gave_any_))) {
            return std::nullopt;
        }
        return form_->heartbeat();
    }

    // Whether all is given and no reply open, so that a filter that resumes here would do the same.
    bool idle() const { return input_.empty() && form_->idle() && pipeline_.idle(); }
    // At rest: goes on after the part of the input that such a filter has taken.
    void skip(const Filter& other);

    bool changed() const { return changed_; }
    const AnyForm& form() const { return *form_; }
    chat::Pipeline& pipeline() { return pipeline_; }
    const chat::Pipeline& pipeline() const { return pipeline_; }

private:
    void consume(bool at_end);

    chat::Pipeline pipeline_;
    chat::CachingParser scanner_;
    chat::CachingParser body_scanner_;
    Context context_;
    std::optional<AnyForm> form_;
    Buffer input_; // from the first byte that has not been given
    Edits edits_;
    std::size_t finished_ = 0;
    bool changed_ = false;
    bool gave_any_ = false;
    bool given_up_ = false;
};

} // namespace ra::filter
