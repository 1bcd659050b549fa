#include "fuzz/fuzz.hpp"
#include "json/strings.hpp"

// The text is a content. A '|' cuts it into deltas, and one that starts with '^' is reasoning.
std::string ra::test::fault_with(std::string_view text, std::size_t hash) {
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
