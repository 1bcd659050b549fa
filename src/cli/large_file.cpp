#include "cli/large_file.hpp"

#include "os/jobs.hpp"

#include <atomic>

namespace ra::cli {
namespace {

using framing::Syntax;

// A part is long enough to be worth a job, and short enough for its output to stay in the cache.
constexpr std::uint64_t part_size = std::uint64_t{256} << 10;
constexpr std::size_t probe_size = std::size_t{8} << 10;
// After this many parts in a row were of no use, only a sample of the later ones is tried.
constexpr std::size_t patience = 8;

// Finds where a reply may well start: after an end mark, or at a line that opens an object.
std::optional<std::uint64_t> find_boundary(const os::Descriptor& file, std::uint64_t from,
                                           Syntax syntax) {
    const std::string_view mark = syntax == Syntax::sse ? "[DONE]" : "\n{";
    std::array<char, probe_size> block; // NOLINT(*-member-init): only what was read is looked at.
    for (std::uint64_t at = from; at < from + part_size / 2; at += probe_size) {
        const std::string_view bytes(block.data(), file.read_at(block, at));
        const auto* const found =
            static_cast<const char*>(memmem(bytes.data(), bytes.size(), mark.data(), mark.size()));
        if (found != nullptr) {
            const auto place = static_cast<std::size_t>(found - bytes.data());
            return at + (syntax == Syntax::sse
                             ? std::min(bytes.find_first_not_of("\r\n", place + mark.size()),
                                        bytes.size())
                             : place + 1);
        }
    }
    return std::nullopt;
}

// Returns where it stopped, which is before `end` only if the file has shrunk.
template <class Feed>
std::uint64_t read_range(const os::Descriptor& file, std::uint64_t at, std::uint64_t end,
                         exchange::Exchange& exchange, Feed feed) {
    for (std::size_t count = 1; at < end && count > 0; at += count) {
        count =
            file.read_at(exchange.prepare(std::min<std::uint64_t>(os::read_size, end - at)), at);
        feed(count);
    }
    return at;
}

} // namespace

bool is_worth_splitting(const Options& options, const struct stat& status,
                        const filter::Filter& filter) {
    const Syntax syntax = filter.framer().syntax();
    // A bare --check has to see all of the input.
    return S_ISREG(status.st_mode) && static_cast<std::uint64_t>(status.st_size) >= 4 * part_size &&
           (options.output || !options.check) && !options.format->sums_up_input &&
           (syntax == Syntax::sse || syntax == Syntax::json) && filter.progress().replies > 0 &&
           options.threads() > 1;
}

void read_in_parts(const Options& options, const os::Descriptor& file, std::string_view name,
                   exchange::Exchange& exchange) {
    const Syntax syntax = exchange.filter().framer().syntax();
    const std::uint64_t first = file.seek(0, SEEK_CUR);
    const auto size = static_cast<std::uint64_t>(file.status().st_size);
    const std::size_t threads = options.threads();
    std::vector<std::optional<exchange::Exchange>> exchanges(threads);
    std::vector<Buffer> outputs(2 * threads);
    StringSink unused; // A part's output is always held.
    std::uint64_t offset = first;
    std::atomic<std::size_t> useless = 0;
    const auto catch_up = [&](std::uint64_t end) {
        offset = read_range(file, offset, end, exchange,
                            [&](std::size_t count) { exchange.feed(count, {}); });
    };
    os::run_jobs(
        (size - std::min(first, size)) / part_size, threads, outputs.size(), [&](os::Turn& turn) {
            const std::uint64_t from = first + turn.job * part_size;
            const bool tries = useless < patience || turn.job % (2 * patience) == 0;
            const auto begin = tries ? find_boundary(file, from, syntax) : std::nullopt;
            const auto end = begin ? find_boundary(file, from + part_size, syntax) : std::nullopt;
            Buffer& output = outputs[turn.job % outputs.size()];
            std::optional<filter::Filter::Part> part;
            if (begin && end) {
                auto& slot = exchanges[turn.thread];
                exchange::Exchange& own = slot ? *slot : slot.emplace(options, unused, unused);
                own.start({.name = name, .hints = {.resumes = syntax}}, {});
                own.output().hold();
                const std::uint64_t reached = read_range(
                    file, *begin, *end, own, [&](std::size_t count) { own.filter().feed(count); });
                part = reached == *end ? own.filter().part() : std::nullopt;
                own.output().drain_into(output);
                if (!part) {
                    slot.reset(); // Its format may be in the midst of a reply.
                }
            }
            turn.then([&, from, begin, end, part = std::move(part)] {
                catch_up(begin.value_or(from));
                const bool fits = part && end && offset == begin && exchange.filter().idle();
                useless = fits ? 0 : useless + 1;
                if (fits) {
                    exchange.filter().skip(*part);
                    exchange.output().write(output.view());
                    offset = *end;
                }
            });
        });
    exchange.output().flush();
    file.seek(static_cast<off_t>(offset), SEEK_SET);
}

} // namespace ra::cli
