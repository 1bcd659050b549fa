#pragma once

#include "net/http.hpp"

namespace ra::serve {

// Whatever in a request says whose it is.
inline std::vector<std::string_view> credentials_of(const net::RequestHead& request) {
    std::vector<std::string_view> found;
    for (const auto& [name, value] : request.headers) {
        if (const std::string lower = lowered(name);
            lower == "authorization" || lower.ends_with("api-key")) {
            found.emplace_back(value);
        }
    }
    if (const std::size_t key = request.query().find("key="); key != std::string_view::npos) {
        const std::string_view rest = request.query().substr(key + 4);
        found.push_back(rest.substr(0, rest.find('&')));
    }
    return found;
}

} // namespace ra::serve
