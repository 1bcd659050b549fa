#include "net/http.hpp"

#include <boost/beast/http/rfc7230.hpp>

#include <array>

namespace ra::net {

std::string_view Headers::value_of(std::string_view name) const {
    const auto found = std::ranges::find_if(
        *this, [&](const Header& header) { return equal_ignoring_case(header.name, name); });
    return found != end() ? std::string_view(found->value) : std::string_view();
}

void Headers::remove(std::string_view name) {
    std::erase_if(*this, [&](const Header& each) { return equal_ignoring_case(each.name, name); });
}

void Headers::remove_hop_by_hop() {
    constexpr auto usual = std::to_array<std::string_view>(
        {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization",
         "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"});
    std::string named;
    for (const Header& header : *this) {
        named += equal_ignoring_case(header.name, "connection") ? header.value + "," : "";
    }
    boost::beast::http::token_list tokens(named);
    std::erase_if(*this, [&](const Header& header) {
        return tokens.exists(header.name) || std::ranges::any_of(usual, [&](std::string_view name) {
                   return equal_ignoring_case(header.name, name);
               });
    });
}

} // namespace ra::net
