#pragma once

#include "format/format.hpp"
#include "format/survey.hpp"

#include <set>
#include <vector>

namespace ra::format {

// Tells a person where the reasoning of an input is, and which command would move it.
class Explain final : public Format {
public:
    explicit Explain(const Context& context)
        : settings_(context.settings), output_(context.output) {}

    void start(std::string_view name, bool live) override;
    void on_retry(unsigned attempt, unsigned attempts) override;
    std::string_view on_step(const chat::Step& step, Edits& edits) override;
    void finish(const chat::Progress& progress, const chat::Diagnostics& diagnostics) override;

private:
    // What all requests of an input hold, or all its responses.
    struct Side : Survey {
        std::uint64_t replies = 0;
        std::uint64_t tool_turns = 0;
        std::uint64_t bare_tool_turns = 0;
        std::uint64_t unanswered = 0;
        std::set<std::string> rules;
        std::set<std::string> finishes;

        std::string places() const;
    };

    void write_side(const Side& side, std::string_view what, std::string_view option);
    std::vector<std::string> advise_on_requests();
    std::vector<std::string> advise_on_responses();
    void write_line(std::string_view text);

    const chat::Settings& settings_;
    Output& output_;
    std::string name_;
    Side requests_;
    Side responses_;
    std::set<std::string> models_;
    std::vector<Survey::Content> contents_;
};

} // namespace ra::format
