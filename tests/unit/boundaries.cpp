#include "chat/boundaries.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

namespace ra::test {
namespace {

using framing::Framing;

// A stream that has had two chunks with the id "a", the model "m" and the time 1.
chat::Reply open_stream() {
    chat::Reply reply;
    reply.kind = chat::Reply::Kind::stream;
    reply.id = "a";
    reply.last = {"a", "m", "1", true};
    reply.slot_of("0");
    return reply;
}

bool starts_new(const chat::Reply& open, std::string_view envelope, std::string_view choice,
                Framing framing = Framing::event) {
    const Buffer text(fmt::format(R"({{{}"choices":[{{{}}}]}})", envelope, choice));
    json::Document document;
    REQUIRE(!json::Parser().parse(text.view(), document));
    chat::Outline outline;
    outline.read(document.root());
    const chat::Body body(document.root(), outline);
    return chat::starts_new_reply({body, framing, {}, false}, open);
}

constexpr std::string_view opening = R"("index":0,"delta":{"role":"assistant","content":"x"})";

} // namespace

TEST_CASE("an unfinished stream is interrupted only by a role, a new id, and a new model or time") {
    chat::Reply open = open_stream();
    CHECK(starts_new(open, R"("id":"b","model":"n","created":1,)", opening));
    CHECK(starts_new(open, R"("id":"b","model":"m","created":2,)", opening));
    CHECK(!starts_new(open, R"("id":"b","model":"m","created":1,)", opening));
    CHECK(!starts_new(open, R"("id":"a","model":"n","created":2,)", opening));
    CHECK(!starts_new(open, R"("id":"b","model":"n",)", R"("delta":{"content":"x"})"));
    CHECK(!starts_new(open, R"("id":"b","model":"n",)",
                      R"("delta":{"role":"assistant"},"finish_reason":"stop")"));
    open.last.id_held = false;
    CHECK(!starts_new(open, R"("id":"b","model":"m","created":2,)", opening));
}

TEST_CASE("a finished stream goes on with its usage, and with a choice that it has not had") {
    chat::Reply open = open_stream();
    open.finish(0, "stop");
    CHECK(starts_new(open, R"("id":"b",)", opening));
    CHECK(starts_new(open, "", opening));
    CHECK(!starts_new(open, R"("id":"a",)", opening));
    CHECK(!starts_new(open, R"("id":"b","usage":{"total_tokens":1},)", R"("delta":{})"));
    CHECK(!starts_new(open, "", R"("index":1,"delta":{"content":"x"})"));
}

TEST_CASE("in a log, a whole body ends the stream before it") {
    CHECK(starts_new(open_stream(), R"("id":"b",)", R"("message":{})", Framing::record));
    CHECK(!starts_new(open_stream(), R"("id":"b",)", R"("message":{})", Framing::event));
}

} // namespace ra::test
