// Each target returns what is wrong with the handling of a text, or nothing. The text's hash is
// there to choose options by, so that every fixture is a seed as it stands.

#include "embedded/codings.hpp"
#include "embedded/yaml_as_json.hpp"
#include "filter/request_filter.hpp"
#include "net/request_parser.hpp"
#include "serve/guards.hpp"
#include "serve/http_file.hpp"
#include "serve/restorer.hpp"
#include "support/promises.hpp"
#include "json/canonical.hpp"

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

// As PyYAML writes it, with a line break in place of a space now and then.
std::string in_single_quotes(std::string_view text) {
    std::string yaml = "---\nbody: '";
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool starts_break = text[at] == '\n' && (at == 0 || text[at - 1] != '\n');
        yaml += text[at] == '\''                 ? "''"
                : text[at] == '\n'               ? starts_break ? "\n\n  " : "\n  "
                : text[at] == ' ' && at % 3 == 0 ? "\n  "
                                                 : text.substr(at, 1);
    }
    return yaml + "'\n";
}

// A scalar that is not read back has to end up as the same body would in JSON.
std::string yaml_disagreement(const std::string& yaml, std::size_t hash) {
    const cli::Options& options = option_sets()[hash % option_sets().size()];
    const embedded::YamlAsJson before(yaml);
    if (!before.problem.empty() || before.nodes.size() != 3 || !options.format->rewrites_input ||
        options.settings.max_size < 100000) {
        return "";
    }
    const std::string output = filtered(options, yaml).output;
    const embedded::YamlAsJson after(output);
    const json::OwnedDocument expected(filtered(options, before.json.view()).output);
    const bool agrees =
        after.problem.empty() && json::canonical(json::OwnedDocument(after.json.view()).root()) ==
                                     json::canonical(expected.root());
    return agrees ? ""
                  : fmt::format("YAML and JSON disagree:\n{}\nbut:\n{}", after.json.view(),
                                expected.text());
}

// The text is a cassette, or is stored as the body of one.
std::string fuzz_cassette(std::string_view text, std::size_t hash) {
    const std::array<std::string, 7> cassettes{in_block("|+", text),
                                               in_block(">", text),
                                               in_single_quotes(text),
                                               "---\nbody: " + json::quoted(text),
                                               "---\n" + std::string(text),
                                               R"({"body":)" + json::quoted(text) + "}",
                                               R"({"body":")" + embedded::to_base64(text, "") +
                                                   "\"}"};
    const std::size_t form = hash / 4096 % cassettes.size();
    return broken_promise(cassettes[form], hash) +
           (form < 4 ? yaml_disagreement(cassettes[form], hash) : "");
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

#ifdef RA_LISTEN
// The requests that a client's bytes hold, if those come in pieces of this size.
std::string requests_in(std::string_view bytes, std::size_t piece) {
    std::string seen;
    net::RequestParser parser;
    net::RequestHead head;
    Buffer body;
    std::string_view input = bytes.substr(0, 0);
    const auto receive = [&] {
        const std::size_t more = std::min(piece, between(end_of(input), end_of(bytes)).size());
        input = {input.data(), input.size() + more};
        return more > 0 ? true : throw net::Refusal(0, "");
    };
    try {
        for (; true; parser.start(), body.clear()) {
            while (!parser.read_head(input, head) && receive()) {
            }
            serve::check_request(head, true);
            while (!parser.read_body(input, body) && receive()) {
            }
            seen += fmt::format("{} {} {} {}\n", head.method, head.target, head.headers.size(),
                                body.view());
        }
    } catch (const net::Refusal&) {
        return seen;
    }
}

// The text is what a client sends, a request's body, and a recording.
std::string fuzz_listener(std::string_view text, std::size_t hash) {
    const std::string bytes =
        (hash % 2 == 0 ? "POST /a HTTP/1.1\r\nHost: localhost\r\n" : "") + std::string(text);
    if (requests_in(bytes, bytes.size()) != requests_in(bytes, 1 + hash / 2 % 9)) {
        return "the requests depend on the reads";
    }
    serve::split_messages(text);
    const json::OwnedDocument body(text);
    if (!body.root()) {
        return "";
    }
    const json::OwnedDocument key(json::canonical(body.root()));
    if (!key.root() || json::canonical(key.root()) != key.text()) {
        return "the canonical form is not canonical";
    }
    // Each turn of the request is remembered with all that could be put back.
    serve::TurnMemory memory;
    const chat::Settings settings;
    for (const json::Value turn : body.root()["messages"].elements()) {
        serve::Restorer observer(memory, settings, {}, body.text().substr(0, 0));
        filter::RequestFilter replies(settings);
        replies.filter().observe(&observer);
        replies.rewrite(
            fmt::format(R"({{"choices":[{{"message":{{"reasoning":"a","extra_content":1,{}}}]}})",
                        turn.raw().substr(1)));
    }
    const serve::Restorer restorer(memory, settings, {}, body.text());
    return json::OwnedDocument(restorer.request()).root() ? "" : "the restored request is invalid";
}
#endif

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto target =
        std::map<std::string, decltype(&fuzz_tags)>{
            {"cassette", fuzz_cassette}, {"framers", fuzz_framers}, {"http", fuzz_http},
#ifdef RA_LISTEN
            {"listener", fuzz_listener},
#endif
            {"parser", fuzz_parser},     {"tags", fuzz_tags}}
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
