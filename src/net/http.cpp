#include "net/http.hpp"

#include <boost/beast/http/rfc7230.hpp>

namespace ra::net {

void Headers::add_line(std::string_view line) {
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos && colon > 0) {
        push_back(
            {std::string(trim(line.substr(0, colon))), std::string(trim(line.substr(colon + 1)))});
    }
}

std::string_view Headers::value_of(std::string_view name) const {
    const auto found =
        std::ranges::find_if(*this, [&](const Header& each) { return each.is(name); });
    return found != end() ? std::string_view(found->value) : std::string_view();
}

void Headers::remove_hop_by_hop() {
    std::string named;
    for (const Header& header : *this) {
        if (header.is("connection")) {
            named.append(header.value).append(",");
        }
    }
    for (const boost::beast::string_view name : boost::beast::http::token_list(named)) {
        remove(std::string_view(name.data(), name.size()));
    }
    remove("connection", "keep-alive", "proxy-authenticate", "proxy-authorization",
           "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade");
}

} // namespace ra::net
