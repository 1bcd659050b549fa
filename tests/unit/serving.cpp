#include "serve/turn_memory.hpp"
#include "json/canonical.hpp"
#include "json/parser.hpp"

#include <doctest/doctest.h>

namespace ra::test {

TEST_CASE("texts of the same JSON value have one canonical form") {
    const auto canonical = [](std::string_view text) {
        return json::canonical(json::OwnedDocument(text).root());
    };
    CHECK(canonical(R"({"b": [1.0, 2e1, 0.50], "a": 1, "a": "\u00e9\/\n"})") ==
          R"({"a":"é/\n","b":[1,20,0.5]})");
    CHECK(canonical("[12345678901234567890123]") != canonical("[12345678901234567890124]"));
}

TEST_CASE("a comparison counts the values that differ, and names the first") {
    const json::OwnedDocument left(R"({"a":[{"x":1},{"x":2}],"c":true})");
    const json::OwnedDocument right(R"({"a":[{"x":1},{"x":3}],"b":{"y":0},"c":true})");
    const json::Difference found = json::compare(left.root(), right.root());
    CHECK(found.count == 3);
    CHECK(found.path == "a[1].x");
    CHECK(found.left == "2");
    CHECK(found.right == "3");
}

#ifdef RA_LISTEN
TEST_CASE("the turn that was used least recently is forgotten first") {
    serve::TurnMemory memory(3000);
    const std::string message(1000, 'm');
    memory.remember("a", "q", message);
    memory.remember("b", "q", message);
    CHECK(memory.recall("a", "q") == message);
    memory.remember("c", "q", message);
    memory.remember("too large", "q", message + message + message);
    CHECK(memory.recall("a", "q").has_value());
    CHECK_FALSE(memory.recall("b", "q").has_value());
    CHECK(memory.recall("c", "q").has_value());
    CHECK_FALSE(memory.recall("too large", "q").has_value());
}
#endif

} // namespace ra::test
