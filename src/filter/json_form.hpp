#pragma once

#include "embedded/search.hpp"
#include "filter/form.hpp"
#include "framing/records.hpp"

#include <optional>

namespace ra::filter {

class JsonForm final : public Form {
public:
    explicit JsonForm(const Context& context)
        : context_(context), framer_(context.settings.max_size, context.first_line) {}

    std::size_t consume(const framing::Window& window, Edits& edits) override;
    std::string heartbeat() const override;
    std::uint64_t line() const override { return framer_.lines().next_number(); }
    bool idle() const override { return framer_.idle() && values_ > 1; }
    void skip_lines(std::uint64_t count) override { framer_.skip_lines(count); }

private:
    void take_line(const framing::Record& record, Edits& edits);
    void take_values(const framing::Record& record, Edits& edits);
    void take_scanned(std::string_view text, std::uint64_t line, Edits& edits);
    void search_inside(std::string_view text, std::uint64_t line, Edits& edits);
    void take_fault(const framing::Record& record);
    void place_added_chunk(std::string_view before, Edits& edits);
    void finish(const framing::Window& window, Edits& edits);

    Context context_;
    framing::RecordFramer framer_;
    std::optional<embedded::Search> search_;
    std::optional<chat::UpstreamError> lone_error_; // an error only if nothing follows it
    std::uint64_t values_ = 0;
};

} // namespace ra::filter
