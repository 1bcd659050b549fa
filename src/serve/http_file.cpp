#include "serve/http_file.hpp"

#include "framing/http.hpp"

namespace ra::serve {
namespace {

bool starts_message(std::string_view text) {
    return text.starts_with("###") || framing::is_start_line(pop_line(text));
}

std::string_view pop_body(std::string_view& text, std::optional<std::uint64_t> length) {
    std::string_view rest = text.substr(std::min<std::uint64_t>(length.value_or(0), text.size()));
    if (!length || length > text.size() ||
        !(trim_front(rest).empty() || starts_message(trim_front(rest)))) {
        for (rest = text; !rest.empty() && !starts_message(rest);) {
            pop_line(rest);
        }
    }
    return between(std::exchange(text, rest).data(), rest.data());
}

} // namespace

std::vector<StoredMessage> split_messages(std::string_view text) {
    std::vector<StoredMessage> messages;
    for (bool separated = false; !text.empty();) {
        const std::string_view first_line = trim(without_bom(pop_line(text)));
        separated = separated || first_line.starts_with("###");
        if (framing::is_preamble(first_line) ||
            !(std::exchange(separated, false) || framing::is_start_line(first_line))) {
            continue;
        }
        const framing::HttpHead start = framing::read_start_line(first_line, 0);
        net::ResponseHead head{start.status, start.reason};
        for (std::string_view line;
             !text.starts_with('{') && !(line = trim(pop_line(text))).empty();) {
            head.headers.add_line(line);
        }
        const std::string_view body =
            pop_body(text, parse_count(head.headers.value_of("content-length")));
        // What curl -i has printed was unpacked and taken out of its chunks.
        head.headers.remove_hop_by_hop();
        head.headers.remove("content-encoding", "content-length");
        if (start.status == 0 || start.status >= 200) {
            messages.push_back({first_line, std::move(head), body});
        }
    }
    return messages;
}

} // namespace ra::serve
