#include "embedded/stored_body.hpp"

#include "embedded/codings.hpp"
#include "embedded/gzip.hpp"
#include "framing/sniff.hpp"
#include "json/strings.hpp"

namespace ra::embedded {
namespace {

bool may_open_traffic(std::string_view bytes) {
    bytes = trim_front(without_bom(bytes));
    return bytes.starts_with('{') || bytes.starts_with('[') || framing::starts_like_event(bytes);
}

} // namespace

StoredBody::Coding StoredBody::coding_of(std::string_view escaped) {
    constexpr std::size_t look = 16;
    std::string_view start = json::before_escape(escaped.substr(0, look));
    std::string unescaped;
    if (start.size() < std::min(look, escaped.size()) || trim_front(start).size() < start.size()) {
        while (!escaped.empty() && unescaped.size() < look) {
            const auto [code, size] = json::first_character(escaped);
            unescaped += is_space(code) && unescaped.empty() ? "" : to_utf8(code);
            escaped.remove_prefix(size);
        }
        start = unescaped;
    }
    if (may_open_traffic(start)) {
        return Coding::plain;
    }
    const auto opens = [](const std::optional<std::string>& bytes) {
        // Some servers send whitespace for as long as the model thinks.
        return bytes && !bytes->empty() &&
               (bytes->starts_with(framing::gzip_magic) || may_open_traffic(*bytes) ||
                trim(*bytes).empty());
    };
    // Most names and paths end here.
    if (std::ranges::any_of(start,
                            [](char c) { return c == '.' || c == '-' || c == '_' || c == ':'; })) {
        return Coding::none;
    }
    return opens(from_hex(start))      ? Coding::hex
           : opens(from_base64(start)) ? Coding::base64
                                       : Coding::none;
}

StoredBody::StoredBody(std::span<const std::string_view> escaped, Coding coding,
                       std::size_t& allowance)
    : coding_(coding) {
    if (coding == Coding::plain) {
        read_plain(escaped);
    } else if (!std::ranges::all_of(escaped, [&](std::string_view text) {
                   return read_encoded(json::unescaped(text));
               })) {
        state_ = State::other;
    }
    gzipped_ = sent_.seal().starts_with(framing::gzip_magic) && state_ == State::readable;
    if (gzipped_) {
        const Inflated result = gunzip(sent_.view(), allowance, unpacked_);
        allowance -= std::min(allowance, unpacked_.size());
        state_ = result == Inflated::whole     ? State::readable
                 : result == Inflated::damaged ? State::damaged_gzip
                                               : State::oversized;
    }
}

void StoredBody::read_plain(std::span<const std::string_view> escaped) {
    // Strings that each start anew are lines that have lost their ends. Others were cut anywhere.
    const bool are_lines =
        escaped.size() > 1 && std::ranges::all_of(escaped, [](std::string_view text) {
            return text.empty() || (coding_of(text) == Coding::plain && !text.ends_with("\\n"));
        });
    for (const std::string_view text : escaped) {
        const std::size_t begin = sent_.size();
        json::append_unescaped(sent_, text);
        pieces_.push_back({begin, sent_.size()});
        sent_.append(are_lines ? "\n" : "");
    }
    stored_size_ = sent_.size();
    if (escaped.size() == 1 && sent_.view().starts_with("[\"")) {
        list_ = sent_.view();
        sent_.clear();
        pieces_.clear();
        coding_ = Coding::base64;
        state_ = read_list(list_) ? State::readable : State::other;
        stored_size_ = list_.size();
    }
}

bool StoredBody::read_encoded(std::string text) {
    const std::optional<std::string> bytes =
        coding_ == Coding::hex ? from_hex(text) : from_base64(text);
    stored_size_ += text.size();
    pieces_.push_back({sent_.size(), sent_.size() + bytes.value_or("").size(), std::move(text)});
    sent_.append(bytes ? std::string_view(*bytes) : "");
    return bytes.has_value();
}

bool StoredBody::read_list(std::string_view text) {
    text = trim(text);
    for (char separator = '['; text.starts_with(separator); separator = ',') {
        text = trim_front(text.substr(1));
        const std::size_t quote =
            text.starts_with('"') ? text.find('"', 1) : std::string_view::npos;
        if (quote == std::string_view::npos ||
            !read_encoded(std::string(text.substr(1, quote - 1)))) {
            return false;
        }
        text = trim_front(text.substr(quote + 1));
    }
    return text == "]";
}

// Each piece gets the edits that start in it, so a replayed stream comes in the same steps.
std::vector<Edits> StoredBody::split(const Edits& edits) const {
    std::vector<Edits> result;
    for (const Piece& piece : pieces_) {
        result.emplace_back(sent_.view().substr(piece.begin));
    }
    std::size_t first = 0;
    for (const Edits::Edit& edit : edits) {
        while (first + 1 < pieces_.size() && pieces_[first + 1].begin <= edit.offset) {
            ++first;
        }
        for (std::size_t at = first;
             at == first || (at < pieces_.size() && pieces_[at].begin < edit.offset + edit.length);
             ++at) {
            const std::size_t begin = std::clamp(edit.offset, pieces_[at].begin, pieces_[at].end);
            const std::size_t end = std::clamp(edit.offset + edit.length, begin, pieces_[at].end);
            result[at].replace(sent_.view().substr(begin, end - begin),
                               at == first ? edits.text_of(edit) : "");
        }
    }
    return result;
}

StoredBody::Sizes StoredBody::store(const Edits& edits, const Change& change) const {
    const std::size_t size = edits.size_after(body().size());
    const std::string packed = gzipped_ ? gzip(edits.applied(body())) : "";
    const std::vector<Edits> of_pieces = gzipped_ ? std::vector<Edits>() : split(edits);
    std::string list;
    std::size_t stored_size = coding_ == Coding::plain ? size : stored_size_;
    const auto replace = [&](std::size_t string, std::string_view old, std::string_view text) {
        Edits whole(old);
        whole.replace(trim(old), text);
        stored_size = whole.size_after(stored_size);
        change(string, old, whole);
    };
    // Gzipped bytes are cut where they were before, but Polly's list gets them in one piece.
    const std::size_t count = gzipped_ && !list_.empty() ? 1 : pieces_.size();
    for (std::size_t at = 0; at < count; ++at) {
        const auto& [begin, end, encoded] = pieces_[at];
        const std::string_view old = sent_.view().substr(begin, end - begin);
        if (coding_ == Coding::plain) {
            change(at, old, of_pieces[at]);
            continue;
        }
        const std::string bytes = gzipped_
                                      ? packed.substr(std::min(begin, packed.size()),
                                                      at + 1 < count ? end - begin : packed.size())
                                      : of_pieces[at].applied(old);
        const std::string text =
            coding_ == Coding::hex ? to_hex(bytes, encoded) : to_base64(bytes, trim(encoded));
        if (!list_.empty()) {
            list.append(at == 0 ? "[\"" : "\",\"").append(text);
        } else if (bytes != old) {
            replace(at, encoded, text);
        }
    }
    if (!list_.empty()) {
        replace(0, list_, list + "\"]");
    }
    return {gzipped_ ? packed.size() : size, size, stored_size};
}

} // namespace ra::embedded
