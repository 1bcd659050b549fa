#include "base/text.hpp"
#include "embedded/base64.hpp"
#include "fuzz/fuzz.hpp"
#include "json/strings.hpp"

namespace {

std::string in_block(std::string_view header, std::string_view text) {
    std::string yaml = "---\nbody: " + std::string(header) + "\n";
    while (!text.empty()) {
        yaml.append("  ").append(ra::pop_line(text)).append("\n");
    }
    return yaml;
}

} // namespace

// The text is a cassette, or is stored as the body of one.
std::string ra::test::fault_with(std::string_view text, std::size_t hash) {
    const std::array<std::string, 6> cassettes{"---\n" + std::string(text),
                                               in_block("|+", text),
                                               in_block(">", text),
                                               "---\nbody: " + json::quoted(text),
                                               R"({"body":)" + json::quoted(text) + "}",
                                               R"({"body":")" + embedded::to_base64(text, "") +
                                                   "\"}"};
    return broken_promise(cassettes[hash / 4096 % cassettes.size()], hash);
}
