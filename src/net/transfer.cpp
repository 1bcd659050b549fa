#include "net/transfer.hpp"

#include "framing/http.hpp"

#include <climits>
#include <cstdlib>

namespace ra::net {
namespace {

// A transfer is paused once it has this much unread, so that a slow client slows its upstream.
constexpr std::size_t max_received = std::size_t{128} << 10;
constexpr std::size_t max_header_size = 0xFFF0; // Boost.Beast can write no larger one.
constexpr std::size_t max_headers = 1000;
constexpr const char* no_text = nullptr;

} // namespace

Transfer::Transfer()
    : multi_(curl_.multi_init(), curl_.multi_cleanup), easy_(curl_.easy_init(), curl_.easy_cleanup),
      headers_(nullptr, curl_.slist_free_all) {
    if (!multi_ || !easy_) {
        throw std::bad_alloc();
    }
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_HEADERFUNCTION, &callback<&Transfer::on_header>);
    set(CURLOPT_WRITEFUNCTION, &callback<&Transfer::on_body>);
    set(CURLOPT_READFUNCTION, &callback<&Transfer::on_upload>);
    for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA}) {
        set(option, this);
    }
    if (const char* const file = std::getenv("SSL_CERT_FILE"); file != nullptr && *file != '\0') {
        set(CURLOPT_CAINFO, file);
        set(CURLOPT_CAPATH, no_text);
    }
}

template <auto Method>
std::size_t Transfer::callback(char* data, std::size_t size, std::size_t count, void* self) {
    auto* const transfer = static_cast<Transfer*>(self);
    try {
        return (transfer->*Method)({data, size * count});
    } catch (...) {
        transfer->exception_ = std::current_exception();
        return CURL_READFUNC_ABORT; // This is also no count that the other callbacks may return.
    }
}

void Transfer::start() {
    stop();
    set(CURLOPT_URL, request_.url.c_str());
    // Asked for `identity`, libcurl still unpacks whatever comes.
    set(CURLOPT_ACCEPT_ENCODING, request_.unpacks ? "identity" : no_text);
    set_body();
    set_headers();
    head_ = unfinished_head_ = {};
    error_[0] = '\0';
    curl_.multi_add_handle(multi_.get(), easy_.get());
    running_ = just_started_ = true;
}

void Transfer::set_body() {
    const RequestHead& head = *request_.head;
    unsent_ = request_.body;
    set(CURLOPT_HTTPGET, 1L); // This undoes what the last request has set.
    set(CURLOPT_CUSTOMREQUEST, head.method.c_str());
    if (head.method == "HEAD") {
        set(CURLOPT_NOBODY, 1L);
    } else if (request_.read_more) {
        set(CURLOPT_POSTFIELDSIZE_LARGE,
            head.length ? static_cast<curl_off_t>(*head.length) : curl_off_t{-1});
        set(CURLOPT_POSTFIELDS, no_text); // It then reads the body through on_upload().
    } else if (!unsent_.empty() || !head.headers.value_of("content-length").empty()) {
        set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(unsent_.size()));
        set(CURLOPT_POSTFIELDS, unsent_.empty() ? "" : unsent_.data());
    }
}

void Transfer::set_headers() {
    Headers headers = request_.head->headers;
    headers.remove_hop_by_hop();
    headers.remove("host", "content-length", "expect");
    if (request_.unpacks) {
        headers.remove("accept-encoding");
    }
    headers_.reset();
    const auto add = [&](const std::string& line) {
        curl_slist* const list = curl_.slist_append(headers_.get(), line.c_str());
        static_cast<void>(list != nullptr ? headers_.release() : throw std::bad_alloc());
        headers_.reset(list);
    };
    // To libcurl, "Name;" is an empty header, and "Name:" stops it from adding one of its own.
    for (const auto& [name, value] : headers) {
        add(value.empty() ? name + ";" : std::string(name).append(": ").append(value));
    }
    for (const std::string name : {"Accept", "Content-Type", "Expect"}) {
        if (headers.value_of(name).empty()) {
            add(name + ":");
        }
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
}

Arrival Transfer::read(std::optional<Duration> timeout, int client) {
    received_.clear();
    curl_waitfd watched{client, CURL_WAIT_POLLIN, 0};
    const bool may_wait = !std::exchange(just_started_, false) && !paused_;
    if (std::exchange(paused_, false)) {
        curl_.easy_pause(easy_.get(), CURLPAUSE_CONT);
    }
    if (may_wait) {
        const auto wait =
            std::chrono::ceil<std::chrono::milliseconds>(timeout.value_or(std::chrono::hours(1)));
        curl_.multi_poll(multi_.get(), &watched, client >= 0 ? 1 : 0,
                         static_cast<int>(std::clamp<std::int64_t>(wait.count(), 0, INT_MAX)),
                         nullptr);
    }
    int count = 0;
    curl_.multi_perform(multi_.get(), &count);
    if (exception_) {
        std::rethrow_exception(std::exchange(exception_, {}));
    }
    Arrival arrival{
        .bytes = received_.view(), .ends = count == 0, .client_stirred = watched.revents != 0};
    if (const CURLMsg* const message =
            arrival.ends ? curl_.multi_info_read(multi_.get(), &count) : nullptr;
        message != nullptr && message->data.result != CURLE_OK) {
        arrival.trouble =
            error_[0] != '\0' ? error_.data() : curl_.easy_strerror(message->data.result);
    }
    return arrival;
}

// libcurl closes the connection of a transfer that has not ended.
void Transfer::stop() {
    if (std::exchange(running_, false)) {
        curl_.multi_remove_handle(multi_.get(), easy_.get());
    }
    paused_ = false;
}

std::size_t Transfer::on_header(std::string_view line) {
    const std::string_view text = trim(line);
    Headers& headers = unfinished_head_.headers;
    if (head_.status != 0) {
        return line.size(); // This is a trailer.
    }
    if (line.size() > max_header_size || headers.size() > max_headers) {
        return 0;
    }
    if (unfinished_head_.status == 0) {
        const framing::HttpHead start = framing::read_start_line(text, 0);
        unfinished_head_ = {start.status, start.reason};
        headers.reserve(16);
    } else if (text.empty()) {
        headers.remove_hop_by_hop();
        if (request_.unpacks) {
            headers.remove("content-encoding");
        }
        ResponseHead whole = std::exchange(unfinished_head_, {});
        head_ = whole.status >= 200 ? std::move(whole) : ResponseHead();
    } else if (is_space(line.front()) && !headers.empty()) {
        headers.back().value.append(" ").append(text);
    } else {
        headers.add_line(text);
    }
    return line.size();
}

std::size_t Transfer::on_body(std::string_view bytes) {
    if ((paused_ = received_.size() >= max_received)) {
        return CURL_WRITEFUNC_PAUSE;
    }
    received_.append(bytes);
    return bytes.size();
}

std::size_t Transfer::on_upload(std::span<char> room) {
    if (unsent_.empty() && request_.read_more) {
        upload_.clear();
        if (request_.read_more(upload_)) {
            request_.read_more = {};
        }
        unsent_ = upload_.view();
    }
    const std::size_t count = unsent_.copy(room.data(), room.size());
    unsent_.remove_prefix(count);
    return count;
}

} // namespace ra::net
