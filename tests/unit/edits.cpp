#include "embedded/yaml_scalar.hpp"
#include "json/editor.hpp"
#include "json/parser.hpp"

#include <doctest/doctest.h>

namespace ra::test {
namespace {

// Removes the members whose names are among these letters, and adds "n" after the one named.
std::string edited(std::string_view object, std::string_view removed,
                   std::string_view anchor = "") {
    const Buffer text(object);
    json::Document document;
    REQUIRE(!json::Parser().parse(text.view(), document));
    Edits edits(text.view());
    json::ObjectEditor editor;
    editor.start(document.root(), edits);
    for (const char& name : removed) {
        editor.remove(document.root()[{&name, 1}]);
    }
    if (!anchor.empty()) {
        editor.add_string(document.root()[anchor], "n", "x");
    }
    editor.finish();
    return edits.applied(text.view());
}

// Replaces a word in the text of a YAML scalar.
std::string spliced(embedded::YamlStyle style, std::string_view raw, std::string_view value,
                    std::string_view word, std::string_view other) {
    const Buffer padded_raw(raw);
    const Buffer padded_value(value);
    const std::string_view text = padded_value.view();
    Edits edits(text);
    edits.replace(text.substr(text.find(word), word.size()), other);
    return embedded::spliced({padded_raw.view(), style, 2, "\n"}, text, edits)
        .value_or(embedded::Splice{"does not fit", false})
        .raw;
}

} // namespace

TEST_CASE("edits apply in the order of their places, with insertions first") {
    const std::string text(40, '.');
    const std::string_view view = text;
    Edits edits(view);
    for (std::size_t at = 38; at > 0; at -= 2) {
        edits.erase(view.substr(at, 2));
    }
    edits.replace(view.substr(0, 1), "c");
    edits.replace(start_point(view), "a");
    edits.replace(start_point(view), "b");
    CHECK(edits.applied(view) == "abc.");
    CHECK(edits.size_after(view.size()) == 4);
}

TEST_CASE("removed members take one comma each, and leave the layout") {
    const std::string_view object = R"({ "a":1, "b":[2], "c":3 })";
    CHECK(edited(object, "a") == R"({ "b":[2], "c":3 })");
    CHECK(edited(object, "b") == R"({ "a":1, "c":3 })");
    CHECK(edited(object, "cb") == R"({ "a":1 })");
    CHECK(edited(object, "abc") == "{ }");
}

TEST_CASE("an added member copies the spacing of its anchor, or takes its place") {
    CHECK(edited("{\n  \"a\" : 1\n}", "", "a") == "{\n  \"a\" : 1,\n  \"n\" : \"x\"\n}");
    CHECK(edited(R"({"a": "x", "b": 1})", "a", "a") == R"({"n": "x", "b": 1})");
    CHECK(edited("{}", "", "a") == R"({"n":"x"})");
}

TEST_CASE("a YAML scalar keeps its escapes and its wrapping") {
    using enum embedded::YamlStyle;
    CHECK(spliced(single_quoted, "'it''s\n  so old'", "it's so old", "old", "o'k") ==
          "'it''s\n  so o''k'");
    CHECK(spliced(double_quoted, R"("\xE9\
  \ a old")",
                  "é a old", "old", "\"\n.") == R"("\xE9\
  \ a \"\n.")");
    CHECK(spliced(literal, "|\n  a\n  old\n", "a\nold\n", "old", "b\nc") == "|\n  a\n  b\n  c\n");
    CHECK(spliced(folded, ">\n  a\n  b old\n", "a b old\n", "old", "c\nd") ==
          ">\n  a\n  b c\n\n  d\n");
}

TEST_CASE("a YAML scalar whose style cannot hold the new text is put in double quotes") {
    using enum embedded::YamlStyle;
    CHECK(spliced(plain, "a old", "a old", "old", "\x01") == "does not fit");
    CHECK(embedded::requoted({Buffer("&x |\n  old\n").view(), literal, 0, "\n"},
                             Buffer("\x01\n").view()) == "&x \"\\u0001\\n\"\n");
}

} // namespace ra::test
