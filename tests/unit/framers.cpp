#include "framing/auto_framer.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

namespace ra::test {
namespace {

using framing::Frame;

// Lists the frames as "LINE:KIND TEXT|", and asks for a chunk before each end mark and end.
class FrameList final : public framing::FrameSink {
public:
    framing::Handled on_frame(const Frame& frame, Edits& /*edits*/) override {
        constexpr auto names = std::to_array({"document", "text", "error", "stray", "end_mark",
                                              "comment", "invalid", "cut", "empty", "unknown",
                                              "yaml", "other_api", "head", "message_end", "end"});
        list += fmt::format("{}:{} {}|", frame.line, names.at(static_cast<std::size_t>(frame.kind)),
                            frame.text);
        const bool ends = frame.kind == Frame::Kind::end_mark || frame.kind == Frame::Kind::end;
        given = ends ? std::exchange(chunk, "") : "";
        return {.added_chunk = given};
    }

    std::string list;
    std::string chunk;
    std::string given;
};

struct Framed {
    std::string frames;
    std::string output;
};

Framed framed(std::string_view input, bool at_end = true, std::string_view chunk = "") {
    FrameList sink;
    sink.chunk = chunk;
    json::CachingParser parser;
    const Buffer bytes(input);
    Edits edits(bytes.view());
    const std::size_t finished =
        framing::AutoFramer({sink, parser, 64}, {}).read({bytes.view(), at_end}, edits);
    return {sink.list, edits.applied(bytes.view().substr(0, finished))};
}

} // namespace

TEST_CASE("an event stream is cut into data, comments and errors") {
    CHECK(framed(": hi\r\rid: 1\r\ndata:{}\r\n\r\ndata: ping\nevent: error\ndata: oops\n\nx\ndata: "
                 "[DONE]")
              .frames == "1:comment hi|4:document {}|6:text ping|8:error oops|10:stray "
                         "x|11:end_mark [DONE]|11:end |");
}

TEST_CASE("whole data is handed on at once, and other fields wait for it") {
    CHECK(framed("data: {}\n", false).output == "data: {}\n");
    CHECK(framed("data: {}\n\nid: 1\n", false).output == "data: {}\n\n");
    CHECK(framed("data: [\ndata: ]\n", false).frames.empty());
    CHECK(framed("data: [\ndata: ]\n\n", false).frames == "1:document [\n      ]|");
}

TEST_CASE("an added chunk is an event or a line of its own") {
    CHECK(framed("data: {}\r\nid: 2\r\ndata: [DONE]\r\n", true, "{1}").output ==
          "data: {}\r\n\r\ndata: {1}\r\n\r\nid: 2\r\ndata: [DONE]\r\n");
    CHECK(framed("data: {}", true, "{1}").output == "data: {}\n\ndata: {1}\n\n");
    CHECK(framed("{}\r\n{}", true, "{1}").output == "{}\r\n{}\r\n{1}\r\n");
}

TEST_CASE("a record runs to the end of the line on which it closes") {
    CHECK(framed("{\n}[]\n7\n{\"a\":\n").frames ==
          "1:document {\n}|2:document []|3:text 7|4:cut |4:end |");
    CHECK(framed("{} x\n  {}\n{}\n").frames ==
          "1:invalid invalid JSON passed unchanged: a comma or bracket is missing, or text stands "
          "outside the value|3:document {}|3:end |");
}

TEST_CASE("an oversized piece passes before it has ended") {
    for (const std::string start : {"data: [\"", "[\"", "---\n"}) {
        const Framed result = framed(start + std::string(100, 'a'), false);
        CHECK(result.output.size() == start.size() + 100);
        CHECK(contains(result.frames, "larger than --max-size (64 bytes)"));
    }
}

TEST_CASE("an HTTP message is held only until its stated length is there") {
    const std::string head = "HTTP/2 200\r\ncontent-length: 2\r\n\r\n";
    CHECK(framed(head + "{", false).output == "HTTP/2 200\r\ncontent-length: ");
    CHECK(framed(head + "{}", false).output == head + "{}");
    CHECK(framed("HTTP/1.1 100\n\n" + head + "{}").frames ==
          "1:head |3:head |6:document {}|6:end |6:message_end {}|");
}

} // namespace ra::test
