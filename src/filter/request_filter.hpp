#pragma once

#include "filter/filter.hpp"
#include "format/wire.hpp"

namespace ra::filter {

// Rewrites a request into memory. It goes out in its own form, whatever format the response has.
class RequestFilter {
public:
    explicit RequestFilter(chat::Settings settings)
        : settings_(for_requests(std::move(settings))) {}

    // Takes a whole request. The result lasts until the next.
    std::string_view rewrite(std::string_view body) {
        sink_.text.clear();
        filter_.start({.http_body = true});
        filter_.feed(body);
        filter_.finish();
        output_.flush();
        return text();
    }

    // A request that comes in pieces is fed to the filter, and flush() adds its output to text().
    Filter& filter() { return filter_; }
    const Filter& filter() const { return filter_; }
    void flush() { output_.flush(); }
    std::string_view text() const { return sink_.text; }

    // Whether it is JSON that no server could take.
    bool is_invalid() const {
        return !filter_.progress().has_request &&
               filter_.framer().syntax() == framing::Syntax::json &&
               filter_.diagnostics().worst() != nullptr;
    }

private:
    static chat::Settings for_requests(chat::Settings settings) {
        settings.read_only = settings.shows_text = settings.drop_comments = false;
        return settings;
    }

    chat::Settings settings_;
    StringSink sink_;
    Output output_{sink_};
    format::Wire wire_{{settings_, output_, output_, {}}};
    Filter filter_{settings_, wire_};
};

} // namespace ra::filter
