#include "embedded/yaml_scalar.hpp"

#include "json/strings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ra::embedded {
namespace {

using enum YamlStyle;

bool is_block(YamlStyle style) { return style == literal || style == folded; }

// YAML forbids these characters outside escapes, or reads them as line breaks.
bool needs_escape(char32_t code) {
    return is_control(code) || code == 0x2028 || code == 0x2029 || code == 0xFEFF ||
           code == 0xFFFE || code == 0xFFFF;
}

bool is_plain(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

std::string in_double_quotes(std::string_view text) {
    std::string result;
    for (Character next{}; !text.empty(); text.remove_prefix(next.size)) {
        if (next = first_utf8(text); is_plain(text.front())) {
            result += text.front();
        } else if (next.code > 0xFF && needs_escape(next.code)) {
            result += fmt::format("\\u{:04X}", static_cast<unsigned>(next.code));
        } else {
            result += json::escaped(text.substr(0, next.size));
        }
    }
    return result;
}

// How much of a scalar is its tag and anchor, with what follows them.
std::size_t properties_size(std::string_view raw) {
    std::string_view rest = raw;
    while (rest.starts_with('!') || rest.starts_with('&') || rest.starts_with('#')) {
        const std::size_t end = rest.find_first_of(rest.starts_with('#') ? "\r\n" : " \t\r\n");
        rest = trim_front(rest.substr(std::min(end, rest.size())));
    }
    return raw.size() - rest.size();
}

// Every style spells the characters that are not whitespace one by one, in order, and differs only
// in the gaps between them. So text and spelling can be walked side by side, a unit at a time.
class Splicer {
public:
    Splicer(const YamlScalar& scalar, std::string_view text)
        : scalar_(scalar), text_(text), raw_(scalar.raw) {
        const std::size_t properties = properties_size(raw_);
        const std::size_t head = is_block(scalar.style)
                                     ? raw_.find_first_of("\r\n", properties)
                                     : properties + (scalar.style == plain ? 0 : 1);
        out_.reserve(raw_.size() + raw_.size() / 8);
        out_ = take(raw_, head);
        // In the other two styles, what a character means depends on its neighbours.
        is_certain_ = (scalar.style != plain && scalar.style != folded) || parse_count(text);
        advance();
        const std::size_t margin = unit_.raw_gap.size() - (unit_.raw_gap.find_last_of("\r\n") + 1);
        const std::size_t own = unit_.gap.size() - (unit_.gap.find_last_of('\n') + 1);
        indent_ = is_block(scalar.style) ? margin - std::min(own, margin) : scalar.column;
    }

    // Writes a piece of the new text. One that is `kept` is a view into the old text.
    void write(std::string_view piece, bool kept) {
        while (!piece.empty()) {
            if (is_space(piece.front())) {
                gap_ += take(piece, 1);
                continue;
            }
            while (kept && unit_.character.data() < piece.data()) {
                advance();
            }
            const bool same_gap =
                gap_ == unit_.gap && (kept ? started_ == !unit_.first : !started_);
            fits_ = fits_ && (same_gap || started_);
            same_gap ? void(out_ += unit_.raw_gap) : write_gap();
            gap_.clear();
            started_ = true;
            if (kept) {
                piece.remove_prefix(first_utf8(piece).size);
                out_ += unit_.raw_character;
                pass_plain_run(piece);
            } else {
                const auto* const space =
                    std::ranges::find_if(piece, [](char c) { return is_space(c); });
                write_word(take(piece, between(piece.data(), space).size()));
            }
        }
    }

    std::optional<Splice> finish() {
        while (!unit_.character.empty()) {
            advance();
        }
        if (!fits_ || gap_ != unit_.gap) {
            return std::nullopt;
        }
        return Splice{std::move(out_.append(unit_.raw_gap).append(raw_)),
                      is_certain_ && raw_.size() <= 1};
    }

private:
    struct Unit {
        std::string_view gap;
        std::string_view character;
        std::string_view raw_gap;
        std::string_view raw_character;
        bool first = false;
    };

    static std::string_view take(std::string_view& from, std::size_t size) {
        const std::string_view taken = from.substr(0, size);
        from.remove_prefix(taken.size());
        return taken;
    }

    void advance() {
        unit_.first = unit_.character.data() == nullptr;
        unit_.gap = take(text_, text_.size() - trim_front(text_).size());
        unit_.character = take(text_, text_.empty() ? 0 : first_utf8(text_).size);
        std::string_view rest = trim_front(raw_);
        while (escape_in(rest) != '\0' && contains(" \t\r\nnrt", rest.substr(1, 1))) {
            rest = trim_front(rest.substr(2));
        }
        unit_.raw_gap = take(raw_, raw_.size() - rest.size());
        const char escape = escape_in(raw_);
        const bool doubled = scalar_.style == single_quoted && unit_.character == "'";
        unit_.raw_character = take(raw_, escape == 'U'               ? 10
                                         : escape == 'u'             ? 6
                                         : escape == 'x'             ? 4
                                         : escape != '\0' || doubled ? 2
                                                                     : unit_.character.size());
        // An escape such as \x20 spells whitespace, and puts the two sides out of step.
        fits_ = fits_ && (escape != '\0' || unit_.raw_character.starts_with(unit_.character));
    }

    // After a kept character, copies at once the run that is spelt just as it reads, but for the
    // quotes that JSON in double quotes is full of.
    void pass_plain_run(std::string_view& piece) {
        const char special = scalar_.style == double_quoted   ? '\\'
                             : scalar_.style == single_quoted ? '\''
                                                              : '\0';
        const char* const end = end_of(raw_);
        const char* read = piece.data();
        const char* spelt = raw_.data();
        while (read < end_of(piece)) {
            const Block block = load_block(spelt);
            const int same = std::countr_zero(~lane_bits(
                (block == load_block(read)) & (block != static_cast<unsigned char>(special))));
            const auto run = std::min<std::ptrdiff_t>({same, end_of(piece) - read, end - spelt});
            read += run;
            spelt += run;
            if (special == '\\' && read < end_of(piece) && end - spelt > 1 && spelt[0] == '\\' &&
                spelt[1] == *read && (*read == '"' || *read == '\\')) {
                read += 1;
                spelt += 2;
            } else if (run < static_cast<std::ptrdiff_t>(sizeof block)) {
                break;
            }
        }
        const std::size_t size = trim_back(between(piece.data(), read)).size();
        out_ += take(raw_, between(raw_.data(), spelt).size() -
                               (between(piece.data(), read).size() - size));
        text_.remove_prefix(size);
        piece.remove_prefix(size);
    }

    char escape_in(std::string_view raw) const {
        return scalar_.style == double_quoted && raw.size() > 1 && raw[0] == '\\' ? raw[1] : '\0';
    }

    void write_word(std::string_view word) {
        if (scalar_.style == double_quoted) {
            out_ += in_double_quotes(word);
            return;
        }
        while (!word.empty()) {
            const auto [code, size] = first_utf8(word);
            fits_ = fits_ && !needs_escape(code);
            out_.append(take(word, size))
                .append(scalar_.style == single_quoted && code == '\'' ? 1 : 0, '\'');
        }
    }

    void write_gap() {
        if (scalar_.style == double_quoted) {
            out_ += in_double_quotes(gap_);
            return;
        }
        const bool breaks = contains(gap_, "\n");
        is_certain_ = is_certain_ && !breaks;
        fits_ = fits_ && !contains(gap_, "\r") &&
                (is_block(scalar_.style) || !breaks ||
                 gap_.find_first_not_of('\n') == std::string::npos);
        if (gap_.ends_with('\n') && scalar_.style != literal) {
            out_ += scalar_.line_end; // YAML's folding takes one line break away.
        }
        for (std::size_t at = 0; at < gap_.size(); ++at) {
            if (gap_[at] != '\n') {
                out_ += gap_[at];
            } else {
                out_.append(scalar_.line_end).append(gap_[at + 1] == '\n' ? 0 : indent_, ' ');
            }
        }
    }

    const YamlScalar& scalar_;
    std::string_view text_; // These two are the unread rest of the old text and its spelling.
    std::string_view raw_;
    Unit unit_;
    std::size_t indent_ = 0;
    std::string gap_; // The new text has had this whitespace since its last character.
    std::string out_;
    bool started_ = false;
    bool fits_ = true;
    bool is_certain_ = false;
};

} // namespace

std::optional<Splice> spliced(const YamlScalar& scalar, std::string_view text, const Edits& edits) {
    Splicer splicer(scalar, text);
    bool kept = false;
    edits.apply(text, [&](std::string_view piece) { splicer.write(piece, kept = !kept); });
    return splicer.finish();
}

std::string requoted(const YamlScalar& scalar, std::string_view text) {
    const bool ends_line = is_block(scalar.style) && is_line_break(scalar.raw.back());
    return fmt::format("{}\"{}\"{}", scalar.raw.substr(0, properties_size(scalar.raw)),
                       in_double_quotes(text), ends_line ? scalar.line_end : "");
}

} // namespace ra::embedded
