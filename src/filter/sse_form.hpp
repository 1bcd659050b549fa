#pragma once

#include "filter/form.hpp"
#include "wire/sse.hpp"

namespace ra::filter {

class SseForm final : public Form {
public:
    explicit SseForm(const Context& context)
        : context_(context), framer_(context.settings.max_size, context.first_line) {}

    std::size_t consume(const wire::Window& window, Edits& edits) override;
    std::string heartbeat() const override;
    std::uint64_t line() const override { return framer_.lines().next_number(); }
    bool at_rest() const override { return framer_.at_rest(); }
    void skip_lines(std::uint64_t count) override { framer_.skip_lines(count); }

private:
    void take_usual_events(const wire::Window& window, Edits& edits);
    void place_added_chunk(const char* at, bool mid_event, Edits& edits);
    void take(const wire::Window& window, const wire::SsePiece& piece, Edits& edits);
    void take_data(const wire::Window& window, const wire::SsePiece& piece, Edits& edits);
    void take_other_data(const wire::Window& window, const wire::SsePiece& piece, json::Flaw flaw);
    void take_lines(const wire::SsePiece& piece, Edits& edits);
    void take_stray(std::string_view text);
    void take_body(const wire::SsePiece& piece, Edits& edits);
    void report_unread(const wire::SsePiece& piece, std::string_view text, json::Flaw flaw);
    void finish(const wire::Window& window, Edits& edits);

    Context context_;
    wire::SseFramer framer_;
    bool gathering_stray_ = false;
    bool has_content_ = false;
};

} // namespace ra::filter
