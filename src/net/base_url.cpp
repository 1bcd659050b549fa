#include "net/base_url.hpp"

#include "base/usage_error.hpp"
#include "net/libcurl.hpp"

#include <memory>
#include <utility>

namespace ra::net {

BaseUrl::BaseUrl(const std::string& url) {
    const Libcurl& curl = libcurl();
    const std::unique_ptr<CURLU, decltype(curl.url_cleanup)> parts(curl.url(), curl.url_cleanup);
    const auto part = [&](CURLUPart which) {
        char* text = nullptr;
        curl.url_get(parts.get(), which, &text, 0);
        const std::unique_ptr<char, decltype(curl.free)> owner(text, curl.free);
        return std::string(text != nullptr ? text : "");
    };
    const bool is_valid = curl.url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
    const std::string scheme = part(CURLUPART_SCHEME);
    require(is_valid && (scheme == "http" || scheme == "https"),
            "--upstream needs a URL that starts with http:// or https://");
    require(part(CURLUPART_USER).empty() && part(CURLUPART_PASSWORD).empty(),
            "--upstream takes no user or password: the client's own credentials are passed on");
    const std::string path = part(CURLUPART_PATH);
    for (std::size_t at = 0; (at = path.find("/v", at)) != std::string::npos; at += 2) {
        has_version_ = has_version_ || is_digit(path[at + 2]);
    }
    const std::string port = part(CURLUPART_PORT);
    start_ = scheme + "://" + part(CURLUPART_HOST) + (port.empty() ? "" : ":") + port +
             path.substr(0, path.find_last_not_of('/') + 1);
    query_ = part(CURLUPART_QUERY);
}

std::string BaseUrl::url_for(const RequestHead& request) const {
    std::string_view path = request.path();
    path.remove_prefix(has_version_ && (path == "/v1" || path.starts_with("/v1/")) ? 3 : 0);
    std::string url = start_ + std::string(path);
    for (char separator = '?';
         const std::string_view query : {std::string_view(query_), request.query()}) {
        if (!query.empty()) {
            url.append(1, std::exchange(separator, '&')).append(query);
        }
    }
    return url;
}

} // namespace ra::net
