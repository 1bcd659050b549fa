#pragma once

#include "base/buffer.hpp"
#include "net/http.hpp"
#include "net/libcurl.hpp"

#include <array>
#include <exception>
#include <functional>
#include <memory>

namespace ra::net {

// Sends one request after another with libcurl, and keeps its connection open between them.
class Transfer final : public Upstream {
public:
    struct Request {
        std::string url;
        const RequestHead* head = nullptr; // Its end-to-end headers are passed on.
        std::string_view body{};
        // If the body goes on, this appends more of it, and returns whether that is the last.
        std::function<bool(Buffer&)> read_more{};
        bool unpacks = false; // The response is wanted without compression.
    };

    Transfer();
    ~Transfer() override { stop(); }

    // The request's views have to last until stop().
    void prepare(Request request) {
        request_ = std::move(request);
        head_ = {};
    }
    void start() override;
    Arrival read(std::optional<Duration> timeout, int client) override;
    const ResponseHead& head() const override { return head_; }
    void stop() override;

private:
    void set(CURLoption option, auto value) { curl_.easy_setopt(easy_.get(), option, value); }
    void set_headers();
    void set_body();
    std::size_t on_header(std::string_view line);
    std::size_t on_body(std::string_view bytes);
    std::size_t on_upload(std::span<char> room);
    template <auto Method>
    static std::size_t callback(char* data, std::size_t size, std::size_t count, void* self);

    const Libcurl& curl_ = libcurl();
    std::unique_ptr<CURLM, decltype(curl_.multi_cleanup)> multi_;
    std::unique_ptr<CURL, decltype(curl_.easy_cleanup)> easy_;
    std::unique_ptr<curl_slist, decltype(curl_.slist_free_all)> headers_;
    std::array<char, CURL_ERROR_SIZE> error_{};
    std::exception_ptr exception_; // None may pass through libcurl, so it waits here.
    Request request_;
    std::string_view unsent_;
    Buffer upload_;
    ResponseHead head_;
    ResponseHead unfinished_head_;
    Buffer received_;
    bool running_ = false;
    bool just_started_ = false;
    bool paused_ = false;
};

} // namespace ra::net
