#include "json/canonical.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <vector>

namespace ra::json {
namespace {

// Most strings are spelt as escaped() would spell them, and can be copied.
void write_string(std::string_view text, std::string& out) {
    bool is_usual = !contains(text, "\x7F") && !contains(text, "\xC2");
    for (std::size_t at = 0; is_usual && (at = text.find('\\', at)) != std::string_view::npos;
         at += 2) {
        is_usual = text[at + 1] != 'u' && text[at + 1] != '/';
    }
    out.append("\"").append(is_usual ? text : escaped(unescaped(text))).append("\"");
}

// Numbers that follow each other in an array are one Value. An integer may be too long for a
// double.
void write_numbers(std::string_view numbers, std::string& out) {
    for (std::size_t at = 0, end = 0; at < numbers.size(); at = end + 1) {
        end = std::min(numbers.find(',', at), numbers.size());
        const std::string number(trim(numbers.substr(at, end - at)));
        out.append(at > 0 ? "," : "")
            .append(number.find_first_of(".eE") == std::string::npos
                        ? number
                        : fmt::format("{}", std::clamp(std::strtod(number.c_str(), nullptr), -1e308,
                                                       1e308)));
    }
}

void write_value(Value value, std::span<const std::string> ignored, std::string& out);

// Of a repeated key, the last copy counts.
void write_object(Value object, std::span<const std::string> ignored, std::string& out) {
    std::vector<std::pair<std::string, Value>> members;
    for (const Value member : object) {
        if (!has_any_key(member, ignored)) {
            write_string(member.key(), members.emplace_back("", member).first);
        }
    }
    std::ranges::stable_sort(members, {}, &std::pair<std::string, Value>::first);
    out += '{';
    for (auto member = members.begin(); member != members.end(); ++member) {
        if (member + 1 == members.end() || member[1].first != member->first) {
            out.append(out.back() == '{' ? "" : ",").append(member->first).append(":");
            write_value(member->second, ignored, out);
        }
    }
    out += '}';
}

void write_value(Value value, std::span<const std::string> ignored, std::string& out) {
    if (value.is_object()) {
        write_object(value, ignored, out);
    } else if (value.is_array()) {
        out += '[';
        for (const Value element : value) {
            out += out.back() == '[' ? "" : ",";
            write_value(element, ignored, out);
        }
        out += ']';
    } else if (value.is_string()) {
        write_string(value.string(), out);
    } else if (value.is_number()) {
        write_numbers(value.raw(), out);
    } else {
        out += value.raw();
    }
}

void find_differences(Value left, Value right, std::string& path, Difference& found);

// Members are sorted by their keys in quotes. An absent one comes last.
int order_of(Value first, Value second) {
    const auto key_of = [](Value member) { return std::string(member.key()) + '"'; };
    return !first ? 1 : !second ? -1 : key_of(first).compare(key_of(second));
}

// Keys are sorted, so one pass over both sides pairs the members.
void compare_children(Value left, Value right, std::string& path, Difference& found) {
    const std::size_t length = path.size();
    std::size_t index = 0;
    for (auto own = left.begin(), other = right.begin();
         own != left.end() || other != right.end();) {
        const Value first = own != left.end() ? *own : Value();
        const Value second = other != right.end() ? *other : Value();
        const int order = order_of(first, second);
        path += left.is_array() ? fmt::format("[{}]", index++)
                                : fmt::format("{}{}", length > 0 ? "." : "",
                                              (order > 0 ? second : first).key());
        find_differences(order <= 0 ? first : Value(), order >= 0 ? second : Value(), path, found);
        path.resize(length);
        own = order <= 0 ? ++own : own;
        other = order >= 0 ? ++other : other;
    }
}

void find_differences(Value left, Value right, std::string& path, Difference& found) {
    if (left.raw() == right.raw()) {
        return;
    }
    if (left.is_container() && right.is_container() && left.is_array() == right.is_array()) {
        compare_children(left, right, path, found);
        return;
    }
    if (found.count == 0) {
        found = {0, path, left.raw(), right.raw()};
    }
    found.count += std::max(left ? left.node()->span : 0, right ? right.node()->span : 0);
}

} // namespace

std::string canonical(Value value, std::span<const std::string> ignored) {
    std::string text;
    write_value(value, ignored, text);
    return text;
}

Difference compare(Value left, Value right) {
    Difference found;
    std::string path;
    find_differences(left, right, path, found);
    return found;
}

} // namespace ra::json
