#include "embedded/stored_body.hpp"

#include "embedded/base64.hpp"
#include "embedded/gzip.hpp"
#include "framing/sniff.hpp"
#include "json/strings.hpp"

namespace ra::embedded {

StoredBody::StoredBody(std::string_view escaped, std::size_t& allowance) {
    json::unescape(escaped, [&](std::string_view piece) { text_.append(piece); });
    text_.seal();
    std::string bytes;
    if (auto decoded = from_base64(text())) {
        bytes = std::move(*decoded);
    } else if (!decode_pieces(bytes)) {
        return;
    }
    encoded_ = true;
    sent_size_ = bytes.size();
    gzipped_ = bytes.starts_with(framing::gzip_magic);
    if (gzipped_) {
        const Inflated result = gunzip(bytes, allowance, body_);
        allowance -= std::min(allowance, body_.size());
        if (result == Inflated::oversized) {
            body_ = Buffer("");
        }
        state_ = result == Inflated::whole     ? State::readable
                 : result == Inflated::damaged ? State::damaged_gzip
                                               : State::oversized;
    } else {
        body_ = Buffer(bytes);
    }
}

// Polly.JS keeps each piece that it received, as ["base64","base64"].
bool StoredBody::decode_pieces(std::string& bytes) {
    std::string_view rest = trim(text());
    for (char separator = '['; rest.starts_with(separator); separator = ',') {
        rest = trim_front(rest.substr(1));
        const std::size_t quote =
            rest.starts_with('"') ? rest.find('"', 1) : std::string_view::npos;
        const auto piece =
            quote != std::string_view::npos ? from_base64(rest.substr(1, quote - 1)) : std::nullopt;
        if (!piece) {
            return false;
        }
        bytes += *piece;
        piece_ends_.push_back(bytes.size());
        rest = trim_front(rest.substr(quote + 1));
    }
    return !piece_ends_.empty() && rest == "]";
}

// Each piece ends where it did, so a replayed stream comes in the same steps. Gzip leaves one.
std::string StoredBody::encode_pieces(std::string_view bytes, const Edits& edits) const {
    std::string list = "[\"";
    std::size_t begin = 0;
    std::size_t growth = 0;
    const Edits::Edit* edit = edits.begin();
    for (std::size_t piece = 0; piece + 1 < piece_ends_.size() && !gzipped_; ++piece) {
        std::size_t end = piece_ends_[piece];
        for (; edit != edits.end() && edit->offset < end; ++edit) {
            end = std::max(end, edit->offset + edit->length);
            growth += edit->text_length - edit->length;
        }
        end = end + growth > bytes.size() ? begin : std::max(begin, end + growth);
        list += to_base64(bytes.substr(begin, end - begin), {}) + "\",\"";
        begin = end;
    }
    return list + to_base64(bytes.substr(begin), {}) + "\"]";
}

StoredBody::Sizes StoredBody::store(Edits& edits) const {
    const std::size_t size = edits.size_after(body().size());
    if (!encoded_ || edits.empty()) {
        return edits.empty() ? sizes() : Sizes{size, size, size};
    }
    std::string bytes = edits.applied(body());
    if (gzipped_) {
        bytes = gzip(bytes);
    }
    const std::string_view old = trim(text());
    const std::string encoded =
        piece_ends_.empty() ? to_base64(bytes, old) : encode_pieces(bytes, edits);
    edits.clear();
    edits.rebase(text());
    edits.replace(old, encoded);
    return {bytes.size(), size, edits.size_after(text().size())};
}

} // namespace ra::embedded
