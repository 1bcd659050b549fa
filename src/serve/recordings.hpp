#pragma once

#include "filter/request_filter.hpp"
#include "net/http.hpp"
#include "serve/options.hpp"

#include <atomic>
#include <deque>
#include <set>
#include <unordered_map>

namespace ra::serve {

// The recorded responses to one request. They answer in turn, and then from the first again.
struct Answers {
    struct Response {
        std::string_view file;
        net::ResponseHead head;
        std::string_view body;
        bool is_stream = false;
    };

    const Response& next() { return responses[turn++ % responses.size()]; }

    std::vector<Response> responses;
    std::atomic<std::size_t> turn = 0;
};

// Stands in for the upstream, with the response whose turn it is.
class Playback final : public net::Upstream {
public:
    explicit Playback(Answers& answers) : answers_(answers), response_(&answers.next()) {}

    bool is_stream() const { return response_->is_stream; }

    void start() override;
    net::Arrival read(std::optional<Duration> timeout, int client) override;
    const net::ResponseHead& head() const override { return response_->head; }

private:
    Answers& answers_;
    const Answers::Response* response_;
    std::string_view unread_;
    bool started_ = false;
};

// The files that a replay answers from. Once they are loaded, any thread may use them.
class Recordings {
public:
    // Throws os::Error, or UsageError if there is no response among the files.
    Recordings(const Options& options, const std::vector<std::string>& files, const Log& log);

    // Two rewritten requests have the same key if they are the same JSON value.
    std::string key_of(std::string_view request) const;
    Answers* find(const std::string& key);
    // Names the nearest recording, and the first place where that differs.
    std::string describe_miss(const std::string& key) const;
    Answers& models() { return models_; }

private:
    bool load(std::string_view file, std::string_view text);
    void add(Answers& answers, Answers::Response response);
    void list_models();

    const Options& options_;
    filter::RequestFilter filter_;
    std::deque<std::string> texts_; // The names and contents of the files stay in place here.
    std::unordered_map<std::string, Answers> by_request_;
    Answers unpaired_;
    Answers models_;
    std::set<std::string> model_names_;
};

} // namespace ra::serve
