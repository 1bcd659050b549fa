#include "net/request_parser.hpp"

#include <boost/beast/http/fields.hpp>
#include <boost/beast/http/parser.hpp>

#include <limits>

namespace ra::net {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;

std::string as_string(boost::beast::string_view text) { return {text.data(), text.size()}; }

} // namespace

// Beast's own string_body would reserve all that a Content-Length claims.
struct BufferBody {
    using value_type = Buffer*;

    class reader { // NOLINT(readability-identifier-naming): Beast looks for this name.
    public:
        template <class Head> reader(Head& /*head*/, value_type& body) : body_(body) {}

        static void init(const boost::optional<std::uint64_t>& /*size*/, error_code& error) {
            error = {};
        }
        static void finish(error_code& error) { error = {}; }
        std::size_t put(boost::asio::const_buffer bytes, error_code& error) {
            error = {};
            body_->append(std::string_view(static_cast<const char*>(bytes.data()), bytes.size()));
            return bytes.size();
        }

    private:
        value_type& body_;
    };
};

struct RequestParser::Beast {
    // Returns false if more input is needed.
    bool put(std::string_view& input) {
        error_code error;
        const std::size_t used =
            parser->put(boost::asio::buffer(input.data(), input.size()), error);
        input.remove_prefix(used);
        const bool in_head = !parser->is_header_done();
        head_size += in_head ? used : 0;
        const bool waits = error == http::error::need_more;
        if (error == http::error::header_limit || head_size > max_head_size ||
            (waits && input.size() + (in_head ? head_size : 0) > max_head_size)) {
            throw Refusal(in_head ? 431 : 400, "a head or a chunk's header is larger than 64 KiB");
        }
        if (error && !waits) {
            throw Refusal(400, "malformed HTTP: " + error.message());
        }
        return !waits;
    }

    std::optional<http::request_parser<BufferBody>> parser;
    std::size_t head_size = 0;
};

RequestParser::RequestParser() : beast_(std::make_unique<Beast>()) { start(); }
RequestParser::~RequestParser() = default;

void RequestParser::start() {
    auto& parser = beast_->parser.emplace();
    parser.header_limit(max_head_size);
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    beast_->head_size = 0;
}

bool RequestParser::read_head(std::string_view& input, RequestHead& head) {
    auto& parser = *beast_->parser;
    if (!parser.got_some()) { // Some clients end a body with a line end that it does not count.
        input.remove_prefix(std::min(input.find_first_not_of("\r\n"), input.size()));
    }
    const std::size_t size = input.size() + beast_->head_size;
    while (!parser.is_header_done()) {
        if (input.empty() || !beast_->put(input)) {
            return false;
        }
    }
    if (size - input.size() > max_head_size) {
        throw Refusal(431, "a head or a chunk's header is larger than 64 KiB");
    }
    const auto& message = parser.get();
    head.method = as_string(message.method_string());
    head.target = as_string(message.target());
    head.version = message.version();
    head.headers.clear();
    for (const auto& field : message) {
        head.headers.push_back({as_string(field.name_string()), as_string(field.value())});
    }
    head.length =
        parser.chunked() ? std::nullopt : std::optional(parser.content_length().value_or(0));
    // Two parsers could disagree on where a body in any other coding ends.
    if (message.count(http::field::transfer_encoding) != (parser.chunked() ? 1 : 0) ||
        (parser.chunked() &&
         !equal_ignoring_case(head.headers.value_of("transfer-encoding"), "chunked"))) {
        throw Refusal(400, "malformed HTTP: the only transfer coding that is read is chunked");
    }
    return true;
}

bool RequestParser::read_body(std::string_view& input, Buffer& body) {
    beast_->parser->get().body() = &body;
    while (!done() && !input.empty() && beast_->put(input)) {
    }
    return done();
}

bool RequestParser::done() const { return beast_->parser->is_done(); }
bool RequestParser::keep_alive() const { return beast_->parser->keep_alive(); }

} // namespace ra::net
