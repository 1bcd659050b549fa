#include "embedded/headers.hpp"

namespace ra::embedded {
namespace {

using json::Value;

// Headers come as {name: value}, {name: [value]}, [{"name":…,"value":…}], [[name, value]] or
// [name, value, ...].
void find_header(Value headers, std::string_view name, std::vector<Value>& found) {
    bool after_name = false;
    for (const Value child : headers) {
        if (after_name || equal_ignoring_case(child.key(), name)) {
            found.push_back(child.is_array() && child.has_children() ? *child.begin() : child);
        } else if (child.is_object() && equal_ignoring_case(child["name"].string(), name)) {
            found.push_back(child["value"]);
        } else if (child.is_array()) {
            find_header(child, name, found);
        }
        after_name = headers.is_array() && !after_name && equal_ignoring_case(child.string(), name);
    }
}

std::vector<Value> header_values(Value owner, std::string_view name) {
    std::vector<Value> found;
    for (const Value member : owner) {
        if (contains(lowered(member.key()), "header")) {
            find_header(member, name, found);
        }
    }
    return found;
}

} // namespace

std::vector<Value> recorded_lengths(Value owner) {
    std::vector<Value> found = header_values(owner, "content-length");
    for (const Value length : {owner["content_length"], owner["contentLength"], owner["bodySize"],
                               owner["content"]["size"]}) {
        if (length) {
            found.push_back(length);
        }
    }
    return found;
}

std::string_view recorded_encoding(Value owner) {
    const std::vector<Value> found = header_values(owner, "content-encoding");
    return found.empty() || found.front().is("identity") ? std::string_view()
                                                         : found.front().string();
}

std::string_view recorded_url(Value exchange) {
    for (const Value holder : {exchange["request"], exchange["when"], exchange}) {
        for (const Value url : {holder["url"], holder["uri"], holder["path"], holder["urlPath"],
                                holder["RequestUri"]}) {
            if (url.is_string()) {
                return url.string();
            }
        }
    }
    return {};
}

} // namespace ra::embedded
