#include "chat/rules.hpp"

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "json/strings.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace ra::chat {
namespace {

struct NamedMode {
    std::string_view name;
    Mode mode;
    std::optional<Direction> only_for;
    bool listed = true;

    bool serves(Direction direction) const { return only_for.value_or(direction) == direction; }
};

constexpr auto named_modes = std::to_array<NamedMode>({
    {"off", Mode::off, {}},
    {"duplicate", Mode::duplicate, Direction::response},
    {"reasoning", Mode::reasoning, {}},
    {"reasoning_content", Mode::reasoning_content, {}},
    {"thinking", Mode::thinking, {}},
    {"tags", Mode::tags, {}},
    {"parts", Mode::parts, Direction::request},
    {"strip", Mode::strip, {}},
    // The names that gpt-load gives to the two renames.
    {"reasoning_to_content", Mode::reasoning_content, Direction::request, false},
    {"reasoning_content_to_reasoning", Mode::reasoning, Direction::request, false},
});

Mode parse_mode(std::string_view name, Direction direction) {
    for (const NamedMode& known : named_modes) {
        if (known.serves(direction) && equal_ignoring_case(known.name, name)) {
            return known.mode;
        }
    }
    throw UsageError(fmt::format("'{}' is not a {} mode; {}use one of: {}", name,
                                 direction == Direction::request ? "request" : "response",
                                 did_you_mean(name, mode_names(direction)),
                                 with_commas(mode_names(direction))));
}

void add_modifier(Rule& rule, std::string_view name, Direction direction) {
    const std::string modifier = lowered(name);
    if (modifier != "only" && modifier != "fill" && modifier != "fill-all") {
        throw UsageError(
            fmt::format("'+{}' is not a modifier; use +only, +fill or +fill-all", name));
    }
    if (!is_rename(rule.mode)) {
        throw UsageError(
            fmt::format("'+{}' can only follow reasoning, reasoning_content or thinking", name));
    }
    if (modifier == "only") {
        rule.only = true;
    } else if (direction == Direction::request) {
        rule.fill = std::max(rule.fill, modifier == "fill" ? Fill::tool_turns : Fill::all_turns);
    } else {
        throw UsageError(fmt::format("'+{}' is for requests only", name));
    }
}

Rule parse_rule(std::string_view text, Direction direction) {
    std::size_t plus = text.find('+');
    Rule rule{parse_mode(trim(text.substr(0, plus)), direction)};
    while (plus != std::string_view::npos) {
        text.remove_prefix(plus + 1);
        plus = text.find('+');
        add_modifier(rule, trim(text.substr(0, plus)), direction);
    }
    return rule;
}

void add_rules_line(std::string_view line, Rules& request, Rules& response) {
    if (contains(line, std::string_view("\0", 1))) {
        throw UsageError("the file seems to be UTF-16; save it as UTF-8");
    }
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    const bool is_request = equal_ignoring_case(word, "request");
    if (!is_request && !equal_ignoring_case(word, "response")) {
        throw UsageError(fmt::format("a rule starts with 'request' or 'response', not '{}'",
                                     printable(word, 40)));
    }
    (is_request ? request : response).add(line.substr(word.size()));
}

} // namespace

std::string Rule::spelt() const {
    return fmt::format("{}{}{}", std::ranges::find(named_modes, mode, &NamedMode::mode)->name,
                       only ? "+only" : "",
                       fill == Fill::none         ? ""
                       : fill == Fill::tool_turns ? "+fill"
                                                  : "+fill-all");
}

void Rules::add(std::string_view text) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string_view::npos) {
        const Rule rule = parse_rule(text, direction_);
        otherwise_ = otherwise_.value_or(rule);
        return;
    }
    const std::string_view glob = trim(text.substr(0, equals));
    if (glob.empty()) {
        throw UsageError(fmt::format("'{}' has no model pattern before its '='", trim(text)));
    }
    // The shell takes these off a command line, but nothing does in a rules file.
    if (glob.starts_with('\'') || glob.starts_with('"')) {
        throw UsageError(
            fmt::format("the model pattern {} starts with a quote; leave the quotes out", glob));
    }
    by_model_.push_back({lowered(glob), parse_rule(text.substr(equals + 1), direction_)});
}

[[gnu::noinline]] Rule Rules::for_model(std::string_view escaped_model) const {
    if (depend_on_model()) {
        const std::string model = lowered(json::unescaped(escaped_model));
        for (const auto& [glob, rule] : by_model_) {
            if (fnmatch(glob.c_str(), model.c_str(), 0) == 0) {
                return rule;
            }
        }
    }
    return otherwise_.value_or(Rule{});
}

bool Rules::change_anything() const {
    return otherwise_.value_or(Rule{}).mode != Mode::off ||
           std::ranges::any_of(by_model_,
                               [](const ModelRule& entry) { return entry.rule.mode != Mode::off; });
}

std::string mode_names(Direction direction) {
    std::string names;
    for (const NamedMode& known : named_modes) {
        if (known.listed && known.serves(direction)) {
            names.append(names.empty() ? "" : " ").append(known.name);
        }
    }
    return names;
}

void add_rules_file(std::string_view name, std::string_view text, Rules& request, Rules& response) {
    text = without_bom(text);
    for (std::size_t number = 1; !text.empty(); ++number) {
        const std::string_view line = pop_line(text);
        const std::string_view rule = trim(line.substr(0, line.find('#')));
        try {
            if (!rule.empty()) {
                add_rules_line(rule, request, response);
            }
        } catch (const UsageError& error) {
            throw UsageError(fmt::format("{}:{}: {}", name, number, error.what()));
        }
    }
}

} // namespace ra::chat
