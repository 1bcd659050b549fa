#include "serve/pass_through.hpp"

#include "serve/errors.hpp"

namespace ra::serve {
namespace {

// A body that is being unpacked has another length. One that is recorded has to end in a last
// chunk anyway, since that can wait for the recording.
void start_reply(net::Connection& client, net::ResponseHead head, bool keeps_length) {
    const auto length = parse_count(head.headers.value_of("content-length"));
    if (head.headers.value_of("content-type").starts_with("text/event-stream")) {
        head.headers.remove("x-accel-buffering");
        head.headers.push_back({"X-Accel-Buffering", "no"});
    }
    client.start_reply(head, keeps_length ? length : std::nullopt);
}

} // namespace

Outcome pass_through(net::Connection& client, net::Upstream& upstream, Recording* recording) {
    upstream.start();
    net::Arrival arrival;
    while (!arrival.ends && client.flush()) {
        arrival = upstream.read(std::nullopt, client.watched());
        if (arrival.client_stirred) {
            client.on_stirred();
        }
        if (client.status() == 0 && upstream.head().status != 0) {
            start_reply(client, upstream.head(), recording == nullptr);
        }
        if (recording != nullptr) {
            recording->append(arrival.bytes);
            recording->save_if(arrival.ends, upstream.head());
        }
        client.write(arrival.bytes);
    }
    if (!arrival.ends) {
        return {.notes = {std::string(client_left)}};
    }
    if (arrival.trouble.empty()) {
        client.end_reply();
        return {};
    }
    client.status() == 0
        ? reply_with_error(client, 502, "no reply from the upstream: " + arrival.trouble)
        : client.break_off();
    return {.notes = {arrival.trouble}};
}

} // namespace ra::serve
