#include "filter/form.hpp"

#include "json/parser.hpp"

#include <fmt/format.h>

namespace ra::filter {

void Context::report_invalid(std::string_view cause) const {
    report(chat::Verdict::malformed,
           fmt::format("{}JSON passed unchanged: {}",
                       cause == json::too_deep || cause == json::out_of_memory ? "" : "invalid ",
                       cause));
}

// A stall, an error or a failed command has told why the input is short.
void Context::report_cut() const {
    pipeline.report_timeout();
    if (pipeline.reply().verdict < chat::Verdict::incomplete) {
        report(chat::Verdict::incomplete, chat::cut_json_message);
    }
}

void Context::report_oversized(std::string_view what) const {
    report(chat::Verdict::malformed,
           fmt::format("{} larger than --max-size ({} bytes) passed unchanged", what,
                       settings.max_size));
}

void Context::report_empty() const {
    pipeline.report_timeout();
    if (pipeline.reply().verdict < chat::Verdict::incomplete && pipeline.http_status == 0) {
        report(chat::Verdict::incomplete,
               "incomplete: the input has nothing but whitespace and comments");
    }
}

Context Context::for_body(std::string_view body, bool body_continues) const {
    return {settings,      pipeline, *body_scanner,  nullptr,
            drop_comments, 1,        body_continues, !chat::hints_at_chat(body)};
}

} // namespace ra::filter
