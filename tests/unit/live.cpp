#include "chat/errors.hpp"
#include "cli/upstream.hpp"
#include "exchange/watchdog.hpp"
#include "filter/filter.hpp"
#include "format/text.hpp"
#include "support/filtering.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

namespace ra::test {
namespace {

using namespace std::chrono_literals;

std::string stall_of(const exchange::Watchdog& watchdog) {
    return watchdog.stall().value_or("none");
}

// A text view on a terminal of 20 columns, with a clock that the test moves.
struct Watched {
    Watched() { view.start({"-", true}); }

    std::string receive(Duration now, std::string_view delta) {
        view.on_read(now);
        filter.take(R"(data: {"choices":[{"delta":{)" + std::string(delta) + "}}]}\n\n");
        filter.give(nullptr);
        return wait_until(now);
    }
    std::string wait_until(Duration now) {
        output.flush();
        view.on_pause(now);
        return std::exchange(terminal.text, {});
    }

    cli::Options options = options_from("-f text");
    StringSink terminal;
    Output output{terminal};
    Output screen{terminal};
    format::Text view{output, true, format::Screen(screen, {true, false, [] { return 20U; }})};
    filter::Filter filter{options.settings, {}, &view};
};

} // namespace

TEST_CASE("the watchdog lets a model think for five minutes, and then notices its silence") {
    exchange::Watchdog watchdog(options_from("--watchdog").timeouts);
    for (int keep_alive = 0; keep_alive < 6; ++keep_alive) {
        watchdog.waited(59s);
        REQUIRE(stall_of(watchdog) == "none");
        watchdog.saw_bytes();
    }
    CHECK(watchdog.time_left() == 60s);
    watchdog.saw_token();
    watchdog.waited(179s);
    CHECK(stall_of(watchdog) == "none");
    CHECK(watchdog.time_left() == 1s);
    watchdog.waited(1s);
    CHECK(stall_of(watchdog) == "stalled: no data for 180s after the first token (--idle-timeout)");
}

TEST_CASE("under --watchdog, only a request for a stream has to be answered within a minute") {
    const auto stalls = [](std::string_view words, std::string_view request_text) {
        const cli::Options options = options_from(words);
        std::array<int, 2> ends{};
        REQUIRE(pipe(ends.data()) == 0);
        os::Descriptor(ends[1], "pipe").write(request_text);
        const os::Descriptor source(ends[0], "pipe");
        filter::Filter filter(options.settings, {});
        cli::Request request(source, filter);
        while (!request.whole()) {
            request.read_more();
        }
        exchange::Watchdog watchdog(options.timeouts);
        watchdog.expect_stream(
            cli::CommandUpstream({"true"}, request, filter.pipeline(), nullptr).may_stream());
        watchdog.waited(10min);
        return watchdog.stall().has_value();
    };
    CHECK(!stalls("--watchdog", R"({"messages":[{}],"stream":false})"));
    CHECK(stalls("--watchdog", R"({"messages":[{}],"stream":true})"));
    CHECK(stalls("--watchdog", ""));
    CHECK(stalls("--watchdog --first-timeout 5m", R"({"messages":[{}]})"));
}

TEST_CASE("keep-alives do not feed the token timer") {
    exchange::Watchdog watchdog(options_from("--token-timeout 2m").timeouts);
    watchdog.waited(100s);
    watchdog.saw_token();
    watchdog.waited(100s);
    watchdog.saw_bytes();
    CHECK(watchdog.time_left() == 20s);
    watchdog.waited(20s);
    CHECK(stall_of(watchdog) == "stalled: no token for 120s (--token-timeout)");
}

TEST_CASE("with no timer set, the wait has no end") {
    exchange::Watchdog watchdog({});
    watchdog.waited(1000h);
    CHECK(!watchdog.time_left());
    CHECK(!watchdog.stall());
}

TEST_CASE("times have units, and retries back off") {
    CHECK(exchange::parse_time("250ms") == 250ms);
    CHECK(exchange::parse_time("1.5") == 1500ms);
    CHECK(exchange::parse_time("3m") == 180s);
    for (const char* text : {"", "-1", "s", "nan", "inf", "1e3", "5 days"}) {
        CHECK_MESSAGE(!exchange::parse_time(text), text);
    }
    CHECK(exchange::backoff_before(2) == 1s);
    CHECK(exchange::backoff_before(4) == 4s);
    CHECK(exchange::backoff_before(100) == 30s);
}

TEST_CASE("only a request that is at fault is not worth another try") {
    const auto blames = [](std::string_view error) {
        chat::CachingParser scanner;
        const Buffer text(error);
        REQUIRE(!scanner.scan(text.view()));
        return chat::UpstreamError::from_value(scanner.body().object()).blames_request();
    };
    CHECK(blames(R"({"code":402})"));
    CHECK(blames(R"({"code":"tool_use_failed","status_code":400})"));
    CHECK(blames(R"({"code":"bad","type":"authentication_error"})"));
    CHECK(!blames(R"({"code":"429","type":"invalid_request_error"})"));
    CHECK(!blames(R"({"code":408})"));
    CHECK(!blames(R"({"code":503})"));
    CHECK(!blames(R"({"message":"overloaded"})"));
}

TEST_CASE("the status line follows a stream through minutes") {
    Watched watched;
    CHECK(watched.wait_until(4s) == "waiting 4s");
    CHECK(watched.receive(10s, R"("reasoning":"one two three four five")") ==
          "\r\x1b[Kone two three four\nfive\nthinking 0s");
    CHECK(watched.wait_until(10500ms).empty());
    CHECK(watched.wait_until(55s) == "\r\x1b[A\x1b[Jfive\nno data for 45s");
    CHECK(watched.receive(291s, R"("content":"4")") == "\r\x1b[A\x1b[Jfive\nthought for 281s\n4");
}

} // namespace ra::test
