#include "support/filtering.hpp"

#include <doctest/doctest.h>

namespace ra::test {
namespace {

using namespace std::chrono_literals;
using Action = exchange::Next::Action;

constexpr exchange::Request streamed{.blank = false, .is_chat = true, .asks_for_stream = true};
constexpr exchange::Request unstreamed{.blank = false, .is_chat = true};

std::string event(std::string_view delta) {
    return R"(data: {"choices":[{"delta":{)" + std::string(delta) + "}}]}\n\n";
}
std::string thought() { return event(R"("reasoning":"Hm")"); }
std::string answer() { return event(R"("content":"4")") + "data: [DONE]\n\n"; }

// An exchange with a clock that the test moves. Output and screen are one terminal of 20 columns.
struct Driven {
    explicit Driven(std::string_view words, exchange::Request request = {})
        : options(options_from(words)) {
        exchange.start({.name = "-", .can_stall = true, .timed = true, .heartbeats = true}, now);
        exchange.on_request(request);
    }

    // Does as the exchange says for this long, while the upstream is silent. Returns the last
    // action.
    Action wait(Duration time) {
        for (const Duration until = now + time;;) {
            const auto [action, timeout] = exchange.next(now);
            if (now == until || (action != Action::read && action != Action::sleep)) {
                return action;
            }
            const Duration step = std::min(timeout.value_or(time), until - now);
            exchange.on_wait(action == Action::read ? step : Duration());
            now += step;
        }
    }
    void receive(std::string_view bytes) { feed(exchange, bytes, now); }
    std::string finish() {
        exchange.finish("", now);
        const chat::Diagnostic* const worst = exchange.filter().diagnostics().worst();
        return worst != nullptr ? worst->message : "ok";
    }
    std::string written() { return std::exchange(output.text, {}); }

    cli::Options options;
    StringSink output;
    exchange::Exchange exchange{
        options, output, output, {true, true, false, false, [] { return std::size_t{20}; }}};
    Duration now = 1h;
};

} // namespace

TEST_CASE("the watchdog lets a model think for five minutes, and then notices its silence") {
    Driven driven("--watchdog");
    for (int keep_alive = 0; keep_alive < 6; ++keep_alive) {
        REQUIRE(driven.wait(59s) == Action::read);
        driven.receive(": wait\n\n");
    }
    driven.receive(thought());
    CHECK(driven.wait(179s) == Action::read);
    CHECK(driven.wait(1s) == Action::stop);
    CHECK(driven.finish() == "stalled: no data for 180s after the first token (--idle-timeout)");
    CHECK(driven.wait(0s) == Action::done);
}

TEST_CASE("under --watchdog, only a request for a stream has to be answered within a minute") {
    CHECK(Driven("--watchdog", unstreamed).wait(10min) == Action::read);
    CHECK(Driven("--watchdog", streamed).wait(10min) == Action::stop);
    CHECK(Driven("--watchdog").wait(10min) == Action::stop);
    CHECK(Driven("--watchdog --first-timeout 5m", unstreamed).wait(10min) == Action::stop);
}

TEST_CASE("keep-alives do not feed the token timer") {
    Driven driven("--token-timeout 2m");
    driven.wait(100s);
    driven.receive(thought());
    driven.wait(100s);
    driven.receive(": wait\n\n");
    CHECK(driven.exchange.next(driven.now).timeout == 20s);
    CHECK(driven.wait(20s) == Action::stop);
    CHECK(driven.finish() == "stalled: no token for 120s (--token-timeout)");
}

TEST_CASE("with no timer set, the wait has no end") {
    Driven driven("");
    CHECK(driven.wait(1000h) == Action::read);
    CHECK(!driven.exchange.next(driven.now).timeout);
}

TEST_CASE("a timer that runs out after the end is no stall") {
    Driven driven("--idle-timeout 1s");
    driven.receive(answer());
    CHECK(driven.wait(1s) == Action::stop);
    CHECK(driven.finish() == "ok");
}

TEST_CASE("a repeated try leaves no trace, and waits longer each time") {
    Driven driven("--retries 3 -x curl", streamed);
    for (const Duration pause : {1s, 2s, 4s}) {
        driven.receive(event(R"("role":"assistant")"));
        CHECK(driven.finish().starts_with("incomplete"));
        CHECK(driven.wait(0s) == Action::retry);
        CHECK(driven.wait(pause - 1ms) == Action::sleep);
        CHECK(driven.wait(1ms) == Action::read);
    }
    driven.receive(answer());
    CHECK(driven.finish() == "ok");
    CHECK(driven.written() == answer());
    CHECK(exchange::backoff_before(100) == 30s);
}

TEST_CASE("the first token releases what was held, and ends the retries") {
    Driven driven("--retries 1 -x curl", streamed);
    driven.receive(": wait\n\n");
    CHECK(driven.written().empty());
    driven.receive(thought());
    CHECK(driven.written() == ": wait\n\n" + thought());
    driven.finish();
    CHECK(driven.wait(0s) == Action::done);
}

TEST_CASE("Retry-After is measured on the server's clock") {
    Driven driven("--retries 1 -x curl", streamed);
    driven.receive("HTTP/2 429\r\ndate: Sat, 02 Jan 2027 10:00:00 GMT\r\n"
                   "retry-after: Sat, 02 Jan 2027 10:00:42 GMT\r\n\r\n");
    driven.finish();
    CHECK(driven.wait(0s) == Action::retry);
    CHECK(driven.exchange.next(driven.now).timeout == 42s);
}

TEST_CASE("only a request that is at fault is not worth another try") {
    const auto is_repeated = [](std::string_view error) {
        Driven driven("--retries 1 -x curl", streamed);
        driven.receive(R"({"error":)" + std::string(error) + "}");
        driven.finish();
        return driven.wait(0s) == Action::retry;
    };
    CHECK(!is_repeated(R"({"code":402})"));
    CHECK(!is_repeated(R"({"code":"tool_use_failed","status_code":400})"));
    CHECK(!is_repeated(R"({"code":"bad","type":"authentication_error"})"));
    CHECK(is_repeated(R"({"code":"429","type":"invalid_request_error"})"));
    CHECK(is_repeated(R"({"code":408})"));
    CHECK(is_repeated(R"({"code":503})"));
    CHECK(is_repeated(R"({"message":"overloaded"})"));
}

TEST_CASE("heartbeats go by the request, and a head does not follow them") {
    Driven driven("--heartbeat 15s", streamed);
    driven.wait(30s);
    CHECK(driven.written() == ": keep-alive\n: keep-alive\n");
    driven.receive("HTTP/2 200\r\na: b\r");
    driven.receive("\n\r\n" + thought());
    driven.wait(14s);
    CHECK(driven.written() == thought());
    driven.wait(1s);
    CHECK(driven.written() == ": keep-alive\n");

    Driven piped("--heartbeat 15s");
    piped.wait(30s);
    CHECK(piped.written().empty());
}

TEST_CASE("--pace waits before each event but the first") {
    Driven driven("--pace 1s");
    driven.receive(thought() + thought());
    CHECK(driven.wait(999ms) == Action::sleep);
    CHECK(driven.written() == thought());
    CHECK(driven.wait(1ms) == Action::read);
    CHECK(driven.written() == thought());
}

TEST_CASE("the status line follows a stream through minutes") {
    Driven driven("-f text");
    const auto shown_after = [&](Duration time, std::string_view bytes) {
        driven.now += time;
        if (!bytes.empty()) {
            driven.receive(bytes);
        }
        driven.exchange.next(driven.now);
        return driven.written();
    };
    CHECK(shown_after(4s, "") == "waiting 4s");
    CHECK(shown_after(6s, event(R"("reasoning":"one two three four five")")) ==
          "\r\x1b[Kone two three four\nfive\nthinking 0s");
    CHECK(shown_after(500ms, "").empty());
    CHECK(shown_after(44500ms, "") == "\r\x1b[A\x1b[Jfive\nno data for 45s");
    CHECK(shown_after(236s, event(R"("content":"4")")) ==
          "\r\x1b[A\x1b[Jfive\nthought for 281s\n4");
}

TEST_CASE("times have units") {
    CHECK(options_from("--pace 250ms").pace == 250ms);
    CHECK(options_from("--pace 1.5").pace == 1500ms);
    CHECK(options_from("--pace 3m").pace == 180s);
    CHECK(!options_from("--pace 0").pace);
    for (const std::string text : {"", "-1", "s", "nan", "inf", "5days"}) {
        CHECK_THROWS_MESSAGE(options_from("--pace=" + text), text);
    }
}

} // namespace ra::test
