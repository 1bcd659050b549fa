#pragma once

#include <algorithm>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace ra::test {

// Seeded choices that are the same with any standard library.
class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}

    std::size_t below(std::size_t bound) { return engine_() % bound; }
    std::string pick(std::initializer_list<const char*> options) {
        return std::data(options)[below(options.size())];
    }

    // The characters of an escaped text that is rich in tags, their look-alikes and escapes.
    std::vector<std::string> characters(std::size_t words) {
        std::vector<std::string> result;
        for (std::size_t count = below(words + 1); count > 0; --count) {
            if (below(3) == 0) {
                result.push_back(
                    pick({"\\n", "\\r", "\\\\", "\\\"", "\\ud83d", "\\ude42", "é", "\\t"}));
                continue;
            }
            for (const char c : pick({"<think>", "</think>", "<thinking>", "</thinking>", "</thi",
                                      "<", " ", "a", "u003c"})) {
                result.push_back(c == '<' && below(3) == 0 ? "\\u003c" : std::string(1, c));
            }
        }
        return result;
    }

    std::vector<std::string> pieces(const std::vector<std::string>& characters) {
        std::vector<std::string> result(1);
        for (const std::string& character : characters) {
            result.resize(result.size() + (below(3) == 0 ? 1 : 0));
            result.back() += character;
        }
        return result;
    }

    // Changes, adds, removes or repeats a little of a text.
    std::string damaged(std::string text) {
        for (std::size_t count = 1 + below(2); count > 0 && !text.empty(); --count) {
            const std::size_t at = below(text.size());
            const std::string added = below(4) == 0
                                          ? text.substr(below(text.size()), below(60))
                                          : pick({"", "\"", "\\", ",", "{", "}", "]", "\n", "\r",
                                                  " ", "0", "e", "\xFF", "\x01", "é"});
            text.replace(at, below(3), added);
        }
        return text;
    }

private:
    std::mt19937 engine_;
};

inline std::string joined(const std::vector<std::string>& pieces) {
    std::string text;
    for (const std::string& piece : pieces) {
        text += piece;
    }
    return text;
}

} // namespace ra::test
