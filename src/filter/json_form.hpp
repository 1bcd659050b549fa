#pragma once

#include "cassette/search.hpp"
#include "filter/form.hpp"
#include "wire/records.hpp"

#include <optional>

namespace ra::filter {

class JsonForm final : public Form {
public:
    explicit JsonForm(const Context& context)
        : context_(context), framer_(context.settings.max_size, context.first_line) {}

    std::size_t consume(const wire::Window& window, Edits& edits) override;
    std::string heartbeat() const override;
    std::uint64_t line() const override { return framer_.lines().next_number(); }
    bool at_rest() const override { return framer_.at_rest() && values_ > 1; }
    void skip_lines(std::uint64_t count) override { framer_.skip_lines(count); }

private:
    void take_line(const wire::Record& record, Edits& edits);
    void take_values(const wire::Record& record, Edits& edits);
    void take_scanned(std::string_view text, std::uint64_t line, Edits& edits);
    void search_inside(std::string_view text, std::uint64_t line, Edits& edits);
    void take_fault(const wire::Record& record);
    void place_added_chunk(std::string_view before, Edits& edits);
    void finish(const wire::Window& window, Edits& edits);

    Context context_;
    wire::RecordFramer framer_;
    std::optional<cassette::Search> search_;
    std::optional<chat::UpstreamError> lone_error_; // an error only if nothing follows it
    std::uint64_t values_ = 0;
};

} // namespace ra::filter
