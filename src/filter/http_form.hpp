#pragma once

#include "filter/any_form.hpp"

#include <optional>
#include <string>

namespace ra::filter {

// HTTP messages: heads, which pass, and after each a body in any form.
class HttpForm final : public Form {
public:
    explicit HttpForm(const Context& context) : context_(context), lines_(context.first_line) {}

    std::size_t consume(const framing::Window& window, Edits& edits) override;
    std::string heartbeat() const override;
    std::uint64_t line() const override { return body_ ? body_->line() : lines_.next_number(); }

    std::optional<std::string> body_start() const override { return last_body_start_; }

private:
    struct Length {
        std::uint64_t stated;
        std::size_t offset; // of its digits in the window
        std::size_t digits;
    };
    // Where the body stops, as far as can be told.
    struct Limit {
        std::size_t offset;
        bool ends = false;
        bool by_length = false; // and no further head was seen there
    };

    bool read_head(const framing::Window& window);
    void read_header(const framing::Window& window, std::string_view line);
    bool read_body(const framing::Window& window, Edits& edits);
    Limit find_limit(const framing::Window& window);
    void settle_length(const framing::Window& window, const Limit& limit, Edits& edits);
    void end_message();
    void start_body(std::size_t offset, std::uint64_t line);

    Context context_;
    framing::Lines lines_;
    std::optional<AnyForm> body_;
    std::optional<Length> length_; // while it may still match, the message is held
    Edits held_edits_;             // of its body
    std::size_t body_start_ = 0;   // while the message is held
    std::size_t body_at_ = 0;      // where the body's own window starts
    std::size_t searched_ = 0;     // the body does not end before this
    std::optional<unsigned> status_;
    std::string start_line_;
    std::uint64_t start_line_number_ = 0;
    std::uint64_t errors_before_ = 0;
    bool after_line_end_ = true; // at `searched_`
    std::string last_body_start_;
    std::string retry_after_;
    std::optional<std::time_t> date_;
    bool after_whole_ = false; // the message has ended, and `body_` reads what trails it
    bool passing_ = false;
};

} // namespace ra::filter
