#include "support/filtering.hpp"

#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

namespace ra::test {
namespace {

struct ModelWatch final : format::Format {
    std::string_view on_step(const chat::Step& step, Edits& /*edits*/) override {
        const chat::Reply& reply = *step.reply;
        changed = changed || reply.model_waits || (mode && mode != reply.rule.mode);
        mode = step.ends ? std::nullopt : std::optional(reply.rule.mode);
        return {};
    }
    std::optional<chat::Mode> mode;
    bool changed = false;
};

} // namespace

cli::Options options_from(std::string_view words) {
    std::istringstream stream{std::string(words)};
    return cli::parse_options({std::istream_iterator<std::string>(stream), {}});
}

void feed(exchange::Exchange& exchange, std::string_view bytes, Duration now) {
    std::ranges::copy(bytes, exchange.prepare(bytes.size()).begin());
    exchange.feed(bytes.size(), now);
}

Filtered filtered(const cli::Options& options, std::string_view input,
                  std::span<const std::size_t> cuts, bool caches) {
    exchange::Options own = options;
    own.settings.caches_shapes = caches;
    StringSink output;
    StringSink screen;
    exchange::Exchange exchange(own, output, screen);
    ModelWatch watch;
    exchange.filter().observe(&watch);
    exchange.start({"-"}, {});
    std::size_t fed = 0;
    for (std::size_t piece = 0; piece <= cuts.size(); ++piece) {
        const std::size_t end = piece < cuts.size() ? cuts[piece] : input.size();
        feed(exchange, input.substr(fed, end - fed), {});
        fed = end;
    }
    exchange.finish("", {});

    const chat::Diagnostics& diagnostics = exchange.filter().diagnostics();
    Filtered result{std::move(output.text), "", diagnostics.verdict(),
                    exchange.filter().progress().events, watch.changed};
    for (const chat::Diagnostic& each : diagnostics.all()) {
        result.faults += fmt::format("{}: {} x{}\n", each.line, each.message, each.count);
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
