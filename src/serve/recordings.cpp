#include "serve/recordings.hpp"

#include "base/usage_error.hpp"
#include "os/descriptor.hpp"
#include "serve/http_file.hpp"
#include "json/canonical.hpp"
#include "json/parser.hpp"

#include <fmt/format.h>

namespace ra::serve {
namespace {

using framing::Syntax;

Syntax syntax_of(std::string_view text) {
    const Buffer start(trim_front(without_bom(text)).substr(0, 4096));
    return start.empty() ? Syntax::unknown : framing::sniff({start.view(), true});
}

// A long value is shown from a little before the place where it differs from the other.
std::string shortened(std::string_view value, std::string_view other) {
    constexpr std::size_t lead = 20;
    auto from = static_cast<std::size_t>(std::ranges::mismatch(value, other).in1 - value.begin());
    from = from > 2 * lead ? from - lead : 0;
    while (from > 0 && is_utf8_tail(value[from])) {
        --from;
    }
    return value.empty() ? "nothing" : (from > 0 ? "..." : "") + printable(value.substr(from), 80);
}

} // namespace

void Playback::start() {
    response_ = std::exchange(started_, true) ? &answers_.next() : response_;
    unread_ = response_->body;
}

net::Arrival Playback::read(std::optional<Duration> /*timeout*/, int /*client*/) {
    const std::string_view bytes = unread_.substr(0, os::read_size);
    unread_.remove_prefix(bytes.size());
    return {.bytes = bytes, .ends = unread_.empty()};
}

Recordings::Recordings(const Options& options, const std::vector<std::string>& files,
                       const Log& log)
    : options_(options), filter_(options.settings) {
    for (const std::string& file : files) {
        const std::string_view name = texts_.emplace_back(file);
        if (!load(name, texts_.emplace_back(os::Descriptor::open(file).read_all()))) {
            texts_.pop_back();
            log(file + ": note: skipped: it has no response in the SSE, JSON or HTTP form", false);
        }
    }
    require(!by_request_.empty() || !unpaired_.responses.empty(),
            "there is no recorded chat response to replay");
    if (models_.responses.empty()) {
        list_models();
    }
}

bool Recordings::load(std::string_view file, std::string_view text) {
    const Syntax syntax = syntax_of(text);
    if (syntax == Syntax::sse || syntax == Syntax::json) {
        const net::Header type{"Content-Type",
                               syntax == Syntax::sse ? "text/event-stream" : "application/json"};
        const std::size_t before = unpaired_.responses.size();
        add(unpaired_, {file, {200, "", {type}}, text});
        const chat::Progress& found = filter_.filter().progress();
        unpaired_.responses.resize(
            before + (syntax == Syntax::sse || (found.has_response && !found.has_request) ? 1 : 0));
        return unpaired_.responses.size() > before;
    }
    bool has_response = false;
    std::optional<StoredMessage> request;
    for (StoredMessage& message :
         syntax == Syntax::http ? split_messages(text) : std::vector<StoredMessage>()) {
        if (message.head.status == 0) {
            request = std::move(message);
            continue;
        }
        Answers::Response response{file, std::move(message.head), message.body};
        if (!request) {
            add(unpaired_, std::move(response));
        } else if (request->first_line.starts_with("GET ") &&
                   contains(request->first_line, "/models")) {
            models_.responses.push_back(std::move(response));
        } else {
            const std::string key = key_of(filter_.rewrite(request->body));
            const chat::Progress& asked = filter_.filter().progress();
            model_names_.insert(asked.model);
            // A stream that came although none was asked for is replayed as it came.
            response.is_stream = asked.stream == true && syntax_of(response.body) == Syntax::sse;
            by_request_[key].responses.push_back(std::move(response));
        }
        request.reset();
        has_response = true;
    }
    return has_response;
}

void Recordings::add(Answers& answers, Answers::Response response) {
    filter_.rewrite(response.body);
    const chat::Progress& found = filter_.filter().progress();
    if (found.has_response) {
        model_names_.insert(found.model);
    }
    response.is_stream = found.has_response &&
                         (filter_.filter().framer().syntax() == Syntax::sse || found.events > 1);
    answers.responses.push_back(std::move(response));
}

void Recordings::list_models() {
    std::vector<std::string> entries;
    model_names_.erase("");
    for (const std::string& name : model_names_) {
        entries.push_back(fmt::format(
            R"({{"id":"{}","object":"model","created":0,"owned_by":"recording"}})", name));
    }
    const std::string& list = texts_.emplace_back(
        fmt::format("{{\"object\":\"list\",\"data\":[{}]}}\n", fmt::join(entries, ",")));
    models_.responses.push_back({"", {200, "", {{"Content-Type", "application/json"}}}, list});
}

std::string Recordings::key_of(std::string_view request) const {
    const json::OwnedDocument parsed(request);
    return parsed.root() ? json::canonical(parsed.root(), options_.ignored)
                         : std::string(parsed.text());
}

Answers* Recordings::find(const std::string& key) {
    if (by_request_.empty()) {
        return &unpaired_;
    }
    const auto found = by_request_.find(key);
    return found != by_request_.end() ? &found->second : nullptr;
}

std::string Recordings::describe_miss(const std::string& key) const {
    const json::OwnedDocument request(key);
    if (!request.root()) {
        return "no recording answers this request: it is not valid JSON";
    }
    std::optional<std::pair<std::uint64_t, std::string_view>> nearest;
    std::string message = "no recording answers this request";
    for (const auto& [recorded_key, answers] : by_request_) {
        const json::OwnedDocument recorded(recorded_key);
        const json::Difference difference = json::compare(request.root(), recorded.root());
        if (const std::pair rank(difference.count, answers.responses.front().file);
            !nearest || rank < *nearest) {
            nearest = rank;
            message = fmt::format(
                "no recording answers this request; the nearest is {}, which differs first at {}: "
                "it has {}, and the request has {}",
                rank.second, difference.path.empty() ? "the top" : printable(difference.path, 200),
                shortened(difference.right, difference.left),
                shortened(difference.left, difference.right));
        }
    }
    return message;
}

} // namespace ra::serve
