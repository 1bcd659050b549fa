#include "format/format.hpp"

#include "format/events.hpp"
#include "format/explain.hpp"
#include "format/json.hpp"
#include "format/summary.hpp"
#include "format/text.hpp"
#include "format/wire.hpp"

namespace ra::format {
namespace {

template <class Concrete> std::unique_ptr<Format> make(const Context& context) {
    return std::make_unique<Concrete>(context);
}

constexpr auto table = std::to_array<Kind>({
    {.name = "wire", .make = make<Wire>, .rewrites_input = true},
    {.name = "json", .make = make<Json>, .heartbeat = "\n"},
    {.name = "text", .make = make<Text>, .heartbeat = "", .shows_text = true, .uses_screen = true},
    {.name = "events",
     .make = make<Events>,
     .heartbeat = "event: heartbeat\ndata: {}\n\n",
     .usual_heartbeat = std::chrono::seconds(15),
     .shows_text = true},
    {.name = "summary", .make = make<Summary>, .heartbeat = "\n"},
    {.name = "explain", .make = make<Explain>, .heartbeat = "", .sums_up_input = true},
});

} // namespace

std::span<const Kind> kinds() { return table; }

std::string_view Format::on_step(const chat::Step& step, Edits& /*edits*/) {
    if (step.reply->kind != chat::Reply::Kind::request) {
        for (const chat::Delta& delta : step.deltas) {
            on_delta(delta, *step.reply);
        }
        if (step.ends) {
            on_end(*step.reply);
        }
    }
    return {};
}

} // namespace ra::format
