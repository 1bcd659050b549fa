#include "serve/guards.hpp"

#include "net/listener.hpp"

#include <charconv>

namespace ra::serve {
namespace {

// A server may decode a path more than once, and take a backslash or a ';' for a segment's end.
bool climbs(std::string_view path) {
    std::string plain;
    for (const char c : path) {
        plain += c;
        unsigned char code = 0;
        while (plain.size() >= 3 && plain[plain.size() - 3] == '%' &&
               std::from_chars(end_of(plain) - 2, end_of(plain), code, 16).ptr == end_of(plain)) {
            plain.replace(plain.size() - 3, 3, 1, static_cast<char>(code));
        }
    }
    std::ranges::replace_if(
        plain, [](char c) { return c == '\\' || c == ';'; }, '/');
    return contains(plain + "/", "/../");
}

} // namespace

void check_request(const net::RequestHead& request, bool on_loopback) {
    const auto refuse_if = [](bool holds, unsigned status, const char* message) {
        if (holds) {
            throw net::Refusal(status, message);
        }
    };
    refuse_if(request.method == "CONNECT" || !request.target.starts_with('/'), 400,
              "this is no proxy: give it to the client as its base URL");
    refuse_if(climbs(request.path()) || contains(request.target, "#"), 400,
              "a path may have no '..' segment and no '#'");
    // Java's client offers h2c with each request, and carries on if the offer is passed over.
    const std::string_view upgrade = request.headers.value_of("upgrade");
    refuse_if(!upgrade.empty() && upgrade != "h2c", 400,
              "no upgrade to another protocol is possible");
    const auto hosts =
        std::ranges::count_if(request.headers, [](const auto& each) { return each.is("host"); });
    refuse_if(hosts > 1 || (hosts == 0 && request.version >= 11), 400,
              "malformed HTTP: a request needs one Host header");
    refuse_if(on_loopback && hosts > 0 && !net::is_local_host(request.headers.value_of("host")),
              403,
              "the Host header must be localhost, a loopback address, or a name in .localhost or "
              ".internal");
}

} // namespace ra::serve
