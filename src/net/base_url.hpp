#pragma once

#include "net/http.hpp"

namespace ra::net {

// The base URL of an upstream, to which the paths of requests are appended.
class BaseUrl {
public:
    // Throws UsageError, which never shows the URL.
    explicit BaseUrl(const std::string& url);

    std::string url_for(const RequestHead& request) const;

private:
    std::string start_;
    std::string query_;
    bool has_version_ = false;
};

} // namespace ra::net
