#include "support/filtering.hpp"

#include "cli/views.hpp"
#include "filter/filter.hpp"
#include "format/text.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

namespace ra::test {

cli::Options options_from(std::string_view words) {
    std::istringstream stream{std::string(words)};
    return cli::parse_options({std::istream_iterator<std::string>(stream), {}});
}

Filtered filtered(const cli::Options& options, std::string_view input,
                  std::span<const std::size_t> cuts, bool memo) {
    StringSink sink;
    StringSink screen_sink;
    Output output(sink);
    Output screen(screen_sink);
    const std::unique_ptr<format::View> view =
        options.format == cli::Format::text
            ? std::make_unique<format::Text>(output, false, format::Screen(screen, {}))
            : cli::make_view(options, output, screen);
    filter::Filter filter(options.settings, {options.drop_comments, memo}, view.get());
    if (view) {
        view->start({"-"});
    }
    std::size_t fed = 0;
    for (std::size_t piece = 0; piece <= cuts.size(); ++piece) {
        const std::size_t end = piece < cuts.size() ? cuts[piece] : input.size();
        filter.take(input.substr(fed, end - fed));
        filter.give(view ? nullptr : &output);
        fed = end;
    }
    filter.take_end();
    filter.give(view ? nullptr : &output);
    const chat::Diagnostics& diagnostics = filter.pipeline().diagnostics();
    if (view) {
        view->finish(filter.pipeline());
    }
    output.flush();

    Filtered result{std::move(sink.text), "", diagnostics.verdict()};
    for (const chat::Diagnostic& diagnostic : diagnostics.all()) {
        result.faults +=
            fmt::format("{}: {} x{}\n", diagnostic.line, diagnostic.message, diagnostic.count);
    }
    return result;
}

std::vector<std::size_t> cuts_every(std::size_t step, std::size_t size) {
    std::vector<std::size_t> cuts;
    for (std::size_t cut = step; cut < size; cut += step) {
        cuts.push_back(cut);
    }
    return cuts;
}

} // namespace ra::test
