#include "support/promises.hpp"
#include "unit/dice.hpp"
#include "unit/fixture_files.hpp"
#include "json/caching_parser.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

namespace ra::test {
namespace {

std::string event(std::size_t index, std::string_view delta, bool finishes = false) {
    return fmt::format(
        R"(data: {{"model":"m","choices":[{{"index":{},"delta":{{{}}},"finish_reason":{}}}]}})"
        "\n\n",
        index, delta, finishes ? "\"stop\"" : "null");
}

// Members in any dialect, some repeated, empty or of the wrong type.
std::string any_members(Dice& dice) {
    std::string members;
    for (std::size_t count = dice.below(4); count > 0; --count) {
        const std::string text = joined(dice.characters(3));
        const std::string key =
            dice.pick({"content", "content", "content", "reasoning", "reasoning_content",
                       "thinking", "reasoning_details", "tool_calls"});
        std::string value =
            dice.below(6) == 0 ? dice.pick({"null", "\"\"", "7", "[]"}) : '"' + text + '"';
        if (key == "reasoning_details" || key == "tool_calls") {
            value = fmt::format(R"([{{"text":"{}"}}])", text);
        } else if (key == "content" && dice.below(5) == 0) {
            const std::string part = fmt::format(R"({{"type":"text","text":"{}"}})", text);
            const std::string thinking = R"({"type":"thinking","thinking":[)" + part + "]}";
            value = fmt::format("[{}{}]", dice.below(2) == 0 ? part : thinking,
                                dice.below(2) == 0 ? "," + part : dice.pick({"", ", {}"}));
        }
        members +=
            fmt::format("{}\"{}\":{}", members.empty() ? "" : dice.pick({",", " , "}), key, value);
    }
    return members;
}

std::string any_traffic(Dice& dice) {
    if (dice.below(4) == 0) {
        const std::string members = any_members(dice);
        return fmt::format(
            R"({{"messages":[{{"role":"assistant"{}{}}}],"choices":[{{"message":{{{}}}}}]}})",
            members.empty() ? "" : ",", members, members);
    }
    std::string stream;
    for (std::size_t count = 1 + dice.below(6); count > 0; --count) {
        const std::size_t index = dice.below(4) / 3;
        const std::string members = any_members(dice);
        stream += event(index, members, dice.below(8) == 0);
    }
    return stream + dice.pick({"", "data: [DONE]\n\n", "data: {\"error\":\"boom\"}\n\n"});
}

// Each choice's pieces in order, the choices mixed.
std::string interleaved(Dice& dice, std::vector<std::vector<std::string>> deltas) {
    std::string stream;
    for (std::size_t index = 0; index < deltas.size(); ++index) {
        stream += event(index, "");
    }
    while (!std::ranges::all_of(deltas, [](const auto& left) { return left.empty(); })) {
        if (const std::size_t index = dice.below(deltas.size()); !deltas[index].empty()) {
            stream += event(index, deltas[index].front());
            deltas[index].erase(deltas[index].begin());
        }
    }
    return stream + "data: [DONE]\n\n";
}

void add_deltas(std::vector<std::string>& deltas, std::string_view key,
                const std::vector<std::string>& pieces) {
    for (const std::string& piece : pieces) {
        deltas.push_back(fmt::format(R"("{}":"{}")", key, piece));
    }
}

// What each choice's `reasoning` and `content` add up to, in a body or a stream.
std::vector<std::string> totals(std::string_view output, std::size_t choices) {
    std::vector<std::string> texts(2 * choices);
    json::CachingParser parser(false);
    while (!output.empty()) {
        const std::string_view line = pop_line(output);
        const Buffer text(line.substr(std::min(line.find('{'), line.size())));
        for (const json::Value choice :
             parser.parse(text.view()) ? json::Value() : parser.parsed().root["choices"]) {
            const json::Value message = choice["delta"] ? choice["delta"] : choice["message"];
            const std::size_t index = std::stoul(std::string(choice["index"].raw()));
            texts.at(2 * index) += message["reasoning"].string();
            texts.at(2 * index + 1) += message["content"].string();
        }
    }
    return texts;
}

} // namespace

TEST_CASE("the promises hold for traffic in any mix of dialects") {
    for (unsigned seed = 0; seed < 3000; ++seed) {
        Dice dice(seed);
        const std::string input = any_traffic(dice);
        for (std::size_t set = 0; set < option_sets().size(); ++set) {
            INFO("seed ", seed, ", option set ", set, ":\n", input);
            REQUIRE(broken_promise(option_sets()[set], input, 1 + dice.below(200)) == "");
        }
    }
}

TEST_CASE("the promises hold for damaged fixtures") {
    Dice dice(1);
    for (const auto& path : fixture_inputs()) {
        const std::string sound = read_file(path);
        for (std::size_t round = 0; round < 3 * option_sets().size(); ++round) {
            const std::string input = dice.damaged(sound);
            INFO(path.string(), ", round ", round, ":\n", input);
            REQUIRE(broken_promise(option_sets()[round % option_sets().size()], input,
                                   1 + dice.below(20)) == "");
        }
    }
}

TEST_CASE("the parser and the cache judge damaged JSON as the grammar does") {
    const std::string sound =
        R"({"a":"café\n","b":[1,-2.5e3, 0,{"c":null},[],true],"d" : {"e":false,"f":"0123456789abcdefghij"}})";
    for (unsigned seed = 0; seed < 20000; ++seed) {
        Dice dice(seed);
        REQUIRE(parser_disagreement(sound, dice.damaged(sound)) == "");
    }
}

TEST_CASE("the cache serves events that differ only in their scalars") {
    json::CachingParser parser;
    for (const char* text :
         {R"({"a":"x","b":[1,2],"c":null})", R"({"a":"y\n","b":[3],"c":"stop"})", R"({"other":1})",
          R"({"a":"","b":[4,5,6],"c":1.5})", R"({"other":true})", R"({"a":0,"b":["z"],"c":""})"}) {
        REQUIRE(!parser.parse(Buffer(text).view()));
    }
    CHECK(parser.hits() == 3); // the second, and the two whose shape has followed the one before
}

TEST_CASE("a reply cut into events anywhere adds up to the same as its body") {
    for (const char* words :
         {"-e --response reasoning", "--starts-open --response reasoning", "--response strip"}) {
        const cli::Options options = options_from(words);
        for (unsigned seed = 0; seed < 1000; ++seed) {
            Dice dice(seed);
            std::vector<std::vector<std::string>> deltas(1 + dice.below(3));
            std::string choices;
            for (std::size_t index = 0; index < deltas.size(); ++index) {
                const std::vector<std::string> content = dice.characters(8);
                add_deltas(deltas[index], "content", dice.pieces(content));
                choices += fmt::format(R"({}{{"index":{},"message":{{"content":"{}"}}}})",
                                       index > 0 ? "," : "", index, joined(content));
            }
            const std::string stream = interleaved(dice, deltas);
            INFO(words, ", seed ", seed, ":\n", stream);
            REQUIRE(totals(filtered(options, stream).output, deltas.size()) ==
                    totals(filtered(options, R"({"choices":[)" + choices + "]}").output,
                           deltas.size()));
        }
    }
}

TEST_CASE("tags and then --extract give back the reasoning and the answer") {
    const cli::Options tags = options_from("--response tags");
    const cli::Options extract = options_from("-e --response reasoning");
    for (unsigned seed = 0; seed < 2000; ++seed) {
        Dice dice(seed);
        std::vector<std::vector<std::string>> deltas(1 + dice.below(3));
        for (std::vector<std::string>& choice : deltas) {
            for (const char* key : {"reasoning", "content"}) {
                // Line breaks after a tag are dropped, and a tag after a block would extend it.
                std::vector<std::string> text = dice.characters(8);
                text.insert(text.begin(), "x");
                add_deltas(choice, key, dice.pieces(text));
            }
        }
        const std::string stream = interleaved(dice, deltas);
        std::vector<std::string> expected = totals(stream, deltas.size());
        for (std::size_t index = 0; index < expected.size(); index += 2) {
            for (const std::string_view closing : {"</think>", "\\u003c/think>"}) {
                for (std::size_t at = 0;
                     (at = expected[index].find(closing, at)) != std::string::npos; ++at) {
                    const bool escaped =
                        (at - expected[index].find_last_not_of('\\', at - 1)) % 2 == 0;
                    expected[index].insert(at + closing.size() - 1,
                                           closing[0] == '\\' && escaped ? 0 : 1, ' ');
                }
            }
        }
        INFO("seed ", seed, ":\n", stream);
        REQUIRE(totals(filtered(extract, filtered(tags, stream).output).output, deltas.size()) ==
                expected);
    }
}

} // namespace ra::test
