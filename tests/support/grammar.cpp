#include "support/grammar.hpp"

#include <algorithm>
#include <array>

namespace ra::test {
namespace {

// A row of the table of well-formed sequences in RFC 3629. All later bytes are 80 to BF.
struct Sequence {
    int first_low, first_high, second_low, second_high, later;
};
constexpr std::array<Sequence, 8> sequences{{{0xC2, 0xDF, 0x80, 0xBF, 0},
                                             {0xE0, 0xE0, 0xA0, 0xBF, 1},
                                             {0xE1, 0xEC, 0x80, 0xBF, 1},
                                             {0xED, 0xED, 0x80, 0x9F, 1},
                                             {0xEE, 0xEF, 0x80, 0xBF, 1},
                                             {0xF0, 0xF0, 0x90, 0xBF, 2},
                                             {0xF1, 0xF3, 0x80, 0xBF, 2},
                                             {0xF4, 0xF4, 0x80, 0x8F, 2}}};

class Grammar {
public:
    explicit Grammar(std::string_view text) : rest_(text) {}

    bool text() { return value(0) && rest_.empty(); }

private:
    bool value(int depth) {
        run_of(" \t\r\n");
        const bool valid = word("{")    ? children(depth + 1, "}")
                           : word("[")  ? children(depth + 1, "]")
                           : word("\"") ? rest_of_string()
                                        : word("true") || word("false") || word("null") || number();
        run_of(" \t\r\n");
        return valid;
    }

    bool children(int depth, std::string_view closer) {
        run_of(" \t\r\n");
        if (depth > 1024 || word(closer)) {
            return depth <= 1024;
        }
        do {
            if ((closer == "}" && !key()) || !value(depth)) {
                return false;
            }
        } while (word(","));
        return word(closer);
    }

    bool key() {
        run_of(" \t\r\n");
        const bool valid = word("\"") && rest_of_string();
        run_of(" \t\r\n");
        return valid && word(":");
    }

    bool rest_of_string() {
        while (!word("\"")) {
            if (!(word("\\") ? escape() : byte(0x20, 0x7F) || multibyte())) {
                return false;
            }
        }
        return true;
    }

    bool escape() {
        const auto hex = [this] { return one_of("0123456789abcdefABCDEF"); };
        return one_of("\"\\/bfnrt") || (word("u") && hex() && hex() && hex() && hex());
    }

    bool multibyte() {
        const auto* row = std::ranges::find_if(sequences, [this](const Sequence& each) {
            return byte(each.first_low, each.first_high);
        });
        return row != sequences.end() && byte(row->second_low, row->second_high) &&
               (row->later < 1 || byte(0x80, 0xBF)) && (row->later < 2 || byte(0x80, 0xBF));
    }

    bool number() {
        const auto digits = [this] { return run_of("0123456789"); };
        word("-");
        if (!(word("0") || digits()) || (word(".") && !digits())) {
            return false;
        }
        return !one_of("eE") || (one_of("+-"), digits());
    }

    bool take_if(bool matches, std::size_t size) {
        rest_.remove_prefix(matches ? size : 0);
        return matches;
    }
    bool word(std::string_view spelling) {
        return take_if(rest_.starts_with(spelling), spelling.size());
    }
    bool one_of(std::string_view set) {
        return take_if(!rest_.empty() && set.find(rest_[0]) != std::string_view::npos, 1);
    }
    bool byte(int low, int high) {
        const int first = rest_.empty() ? -1 : static_cast<unsigned char>(rest_[0]);
        return take_if(first >= low && first <= high, 1);
    }
    bool run_of(std::string_view set) {
        const std::size_t size = std::min(rest_.find_first_not_of(set), rest_.size());
        return take_if(size > 0, size);
    }

    std::string_view rest_;
};

} // namespace

bool is_valid_json(std::string_view text) { return Grammar(text).text(); }

} // namespace ra::test
