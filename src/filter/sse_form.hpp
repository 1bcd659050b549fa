#pragma once

#include "filter/form.hpp"
#include "framing/sse.hpp"

namespace ra::filter {

class SseForm final : public Form {
public:
    explicit SseForm(const Context& context)
        : context_(context), framer_(context.settings.max_size, context.first_line) {}

    std::size_t consume(const framing::Window& window, Edits& edits) override;
    std::string heartbeat() const override;
    std::uint64_t line() const override { return framer_.lines().next_number(); }
    bool idle() const override { return framer_.idle(); }
    void skip_lines(std::uint64_t count) override { framer_.skip_lines(count); }

private:
    void take_usual_events(const framing::Window& window, Edits& edits);
    void place_added_chunk(const char* at, bool mid_event, Edits& edits);
    void take(const framing::Window& window, const framing::SsePiece& piece, Edits& edits);
    void take_data(const framing::Window& window, const framing::SsePiece& piece, Edits& edits);
    void take_other_data(const framing::Window& window, const framing::SsePiece& piece,
                         json::ParseError parse_error);
    void take_lines(const framing::SsePiece& piece, Edits& edits);
    void take_stray(std::string_view text);
    void take_body(const framing::SsePiece& piece, Edits& edits);
    void report_unread(const framing::SsePiece& piece, std::string_view text,
                       json::ParseError parse_error);
    void finish(const framing::Window& window, Edits& edits);

    Context context_;
    framing::SseFramer framer_;
    bool gathering_stray_ = false;
    bool has_content_ = false;
};

} // namespace ra::filter
