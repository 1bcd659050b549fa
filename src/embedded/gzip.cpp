#include "embedded/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <memory>
#include <new>

namespace ra::embedded {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;
constexpr int default_memory_level = 8;
constexpr uInt step = 1U << 16;

z_stream reading(std::string_view bytes) {
    z_stream stream{};
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    return stream;
}

int run_step(int (*code)(z_streamp, int), int flush, z_stream& stream, Buffer& out) {
    stream.next_out = reinterpret_cast<Bytef*>(out.prepare(step));
    stream.avail_out = step;
    const int status = code(&stream, flush);
    out.resize(out.size() + step - stream.avail_out);
    return status;
}

} // namespace

Inflated gunzip(std::string_view bytes, std::size_t limit, Buffer& out) {
    z_stream stream = reading(bytes);
    if (inflateInit2(&stream, gzip_window_bits) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, inflateEnd);
    int status = Z_OK;
    while (status == Z_OK && out.size() <= limit) {
        status = run_step(inflate, Z_NO_FLUSH, stream, out);
        if (status == Z_STREAM_END && stream.avail_in > 0) {
            status = inflateReset(&stream); // A gzip file may have several members.
        }
    }
    out.seal();
    return out.size() > limit       ? Inflated::oversized
           : status == Z_STREAM_END ? Inflated::whole
                                    : Inflated::damaged;
}

std::string gzip(std::string_view bytes) {
    z_stream stream = reading(bytes);
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits,
                     default_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, decltype(&deflateEnd)> guard(&stream, deflateEnd);
    Buffer out;
    while (run_step(deflate, Z_FINISH, stream, out) == Z_OK) {
    }
    return std::string(out.view());
}

} // namespace ra::embedded
