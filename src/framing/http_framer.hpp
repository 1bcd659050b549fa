#pragma once

#include "framing/auto_framer.hpp"

namespace ra::framing {

// Frames HTTP messages: heads, which pass, and after each a body in any form. A message is held
// for as long as its Content-Length may have to be corrected.
class HttpFramer final : public Framer {
public:
    explicit HttpFramer(const Context& context) : context_(context), lines_(context.first_line) {}

    std::size_t read(const Window& window, Edits& edits) override;
    std::optional<std::string> heartbeat() const override;
    std::uint64_t line() const override { return body_ ? body_->line() : lines_.next_number(); }

private:
    struct Length {
        std::uint64_t stated;
        std::size_t offset; // Its digits start here in the window.
        std::size_t digits;
    };
    // How far the body is known to go.
    struct Limit {
        std::size_t offset;
        bool ends = false;
        bool by_length = false; // It ends at its stated length, and not at another head.
    };

    bool read_head(const Window& window, Edits& edits);
    bool starts_body(std::string_view line) const;
    void read_preamble(std::string_view line);
    void read_header(const Window& window, std::string_view line);
    void start_body(std::size_t offset, std::uint64_t line);
    bool read_body(const Window& window, Edits& edits);
    Limit find_limit(const Window& window);
    std::optional<Limit> find_joined_response(const Window& window, std::size_t line_end);
    void correct_length(const Window& window, const Limit& limit, Edits& edits);
    void emit(Frame::Kind kind, std::uint64_t line, std::string_view text, Edits& edits);

    Context context_;
    Lines lines_;
    HttpHead head_;
    std::optional<AutoFramer> body_;
    std::optional<Length> length_;
    Edits held_edits_;           // These wait with the message for its length to be corrected.
    std::size_t body_start_ = 0; // This and the next two are offsets in the window.
    std::size_t body_at_ = 0;    // The body's framer has finished the bytes before this.
    std::size_t searched_ = 0;   // The body does not end before this.
    bool at_line_start_ = true;  // A line starts at `searched_`.
    bool separated_ = false;     // A `###` has come, and no request since.
    bool in_script_ = false;
    bool has_length_ = false;
    bool after_whole_ = false; // The message has ended, and `body_` reads what trails it.
    bool released_any_ = false;
    bool passing_ = false;
};

} // namespace ra::framing
