#include "base/secrets.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace ra {
namespace {

constexpr std::string_view word_ends = " \t\r\n\"'\\<>";
constexpr std::size_t min_key_size = 20;

// What stands before a credential, and the bytes that end it.
struct Lead {
    std::string_view text;
    std::string_view ends;
};
constexpr auto leads = std::to_array<Lead>({{"authorization:", "\r\n\"\\"},
                                            {"cookie:", "\r\n\"\\"},
                                            {"api-key:", word_ends},
                                            {"api_key:", word_ends},
                                            {"api key:", word_ends},
                                            {"key=", word_ends},
                                            {"bearer ", word_ends}});

// The part of a word that is a key of the usual kind, or a URL's query or password.
std::string_view secret_in(std::string_view word) {
    if (word.starts_with("sk-")) {
        return word.substr(3);
    }
    if (const std::size_t query = word.find('?');
        query != std::string_view::npos && word.find('/') < query) {
        return word.substr(query + 1);
    }
    const std::size_t host = word.find("://");
    const std::string_view rest =
        word.substr(host == std::string_view::npos ? word.size() : host + 3);
    const std::size_t end = rest.find_first_of("@/");
    return rest.substr(0, end != std::string_view::npos && rest[end] == '@' ? end : 0);
}

} // namespace

std::string masked(std::string_view text) {
    std::string result(text);
    const auto mask = [&](std::string_view secret) {
        std::fill_n(result.begin() + (secret.data() - text.data()), secret.size(), '*');
    };
    const std::string lower = lowered(text);
    for (const auto& [lead, ends] : leads) {
        for (std::size_t at = 0; (at = lower.find(lead, at)) != std::string::npos;) {
            const std::string_view rest = trim_front(text.substr(at + lead.size()));
            const std::string_view secret = rest.substr(0, rest.find_first_of(ends));
            mask(secret);
            at = static_cast<std::size_t>(end_of(secret) - text.data());
        }
    }
    for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
        end = std::min(text.find_first_of(word_ends, at), text.size());
        // A colon at the end of a word belongs to the sentence.
        mask(secret_in(text.substr(at, end - at - (end > at && text[end - 1] == ':' ? 1 : 0))));
    }
    return result;
}

std::string_view harmless_start(std::string_view line) {
    line = line.substr(0, line.find_first_of(":=?"));
    const auto* const key =
        std::search_n(line.begin(), line.end(), min_key_size, true, [](char c, bool) {
            return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_';
        });
    return trim_back(between(line.data(), key));
}

} // namespace ra
