#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ra::chat {

enum class Direction : std::uint8_t { request, response };
enum class Mode : std::uint8_t {
    off,
    duplicate,
    reasoning,
    reasoning_content,
    thinking,
    tags,
    parts,
    strip
};
enum class Fill : std::uint8_t { none, tool_turns, all_turns };

constexpr bool is_rename(Mode mode) { return mode >= Mode::reasoning && mode <= Mode::thinking; }

// A mode with its modifiers.
struct Rule {
    // The rule as a user would write it.
    std::string spelt() const;

    Mode mode = Mode::off;
    bool only = false;
    Fill fill = Fill::none;
};

// The rules of one direction, by model.
class Rules {
public:
    explicit Rules(Direction direction) : direction_(direction) {}

    // Takes "[GLOB=]MODE[+MODIFIER...]", or throws UsageError.
    void add(std::string_view text);

    Rule for_model(std::string_view escaped_model) const;
    bool depend_on_model() const { return !by_model_.empty(); }
    bool empty() const { return by_model_.empty() && !otherwise_; }
    bool change_anything() const;

private:
    struct ModelRule {
        std::string glob;
        Rule rule;
    };

    Direction direction_;
    std::vector<ModelRule> by_model_;
    std::optional<Rule> otherwise_;
};

// The modes of a direction, with spaces between them.
std::string mode_names(Direction direction);

// Adds the lines of a rules file, or throws UsageError with its name and the line.
void add_rules_file(std::string_view name, std::string_view text, Rules& request, Rules& response);

} // namespace ra::chat
