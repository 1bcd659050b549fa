// Each target returns what is wrong with the handling of a text, or nothing. The text's hash is
// there to choose options by, so that every fixture is a seed as it stands.

#include "embedded/codings.hpp"
#include "support/promises.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>

namespace ra::test {
namespace {

std::string broken_promise(std::string_view input, std::size_t hash) {
    return test::broken_promise(option_sets()[hash % option_sets().size()], input,
                                1 + hash / 64 % 23);
}

std::string in_block(std::string_view header, std::string_view text) {
    std::string yaml = "---\nbody: " + std::string(header) + "\n";
    while (!text.empty()) {
        yaml.append("  ").append(pop_line(text)).append("\n");
    }
    return yaml;
}

// The text is a cassette, or is stored as the body of one.
std::string fuzz_cassette(std::string_view text, std::size_t hash) {
    const std::array<std::string, 6> cassettes{"---\n" + std::string(text),
                                               in_block("|+", text),
                                               in_block(">", text),
                                               "---\nbody: " + json::quoted(text),
                                               R"({"body":)" + json::quoted(text) + "}",
                                               R"({"body":")" + embedded::to_base64(text, "") +
                                                   "\"}"};
    return broken_promise(cassettes[hash / 4096 % cassettes.size()], hash);
}

std::string fuzz_framers(std::string_view text, std::size_t hash) {
    return broken_promise(text, hash);
}

// A text that has no head gets one, with the right length.
std::string fuzz_http(std::string_view text, std::size_t hash) {
    const bool has_head =
        text.starts_with("HTTP/") || text.starts_with("POST ") || text.starts_with('#');
    const std::string head =
        "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(text.size()) + "\r\n\r\n";
    return broken_promise(std::string(has_head ? "" : head).append(text), hash);
}

// The first line is cached, and the rest compared with it.
std::string fuzz_parser(std::string_view text, std::size_t /*hash*/) {
    const std::string_view first = pop_line(text);
    return parser_disagreement(first, text);
}

// The text is a content. A '|' cuts it into deltas, and one that starts with '^' is reasoning.
std::string fuzz_tags(std::string_view text, std::size_t hash) {
    std::vector<std::string> pieces;
    std::string stream;
    for (std::size_t at = 0, end = 0; at <= text.size(); at = end + 1) {
        end = std::min(text.find('|', at), text.size());
        std::string& piece = pieces.emplace_back();
        for (const char c : json::escaped(text.substr(at, end - at))) {
            piece += c == '\'' ? "\\u003c" : std::string(1, c);
        }
        stream.append(R"(data: {"model":"m","choices":[{"delta":{")")
            .append(piece.starts_with('^') ? "reasoning" : "content")
            .append("\":\"")
            .append(piece, piece.starts_with('^') ? 1 : 0)
            .append("\"}}]}\n\n");
    }
    return split_disagreement(pieces, false) + split_disagreement(pieces, true) +
           broken_promise(stream, hash);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto target =
        std::map<std::string, decltype(&fuzz_tags)>{{"cassette", fuzz_cassette},
                                                    {"framers", fuzz_framers},
                                                    {"http", fuzz_http},
                                                    {"parser", fuzz_parser},
                                                    {"tags", fuzz_tags}}
            .at(std::getenv("FUZZ_TARGET") != nullptr ? std::getenv("FUZZ_TARGET") : "framers");
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    const std::size_t hash = std::hash<std::string_view>()(text);
    if (const std::string fault = target(text, hash); !fault.empty()) {
        fmt::print(stderr, "option set {}: {}\n", hash % option_sets().size(), fault);
        std::abort();
    }
    return 0;
}

} // namespace ra::test
