#include "embedded/yaml_editor.hpp"

#include "json/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ra::embedded {
namespace {

using json::Value;

std::vector<Value> children_of(Value container) {
    std::vector<Value> children;
    for (const Value child : container) {
        children.push_back(child);
    }
    return children;
}

// JSON is YAML too, except that YAML wants a few more characters escaped.
std::string as_yaml(Value value) {
    if (value.is_string()) {
        return requoted({}, json::unescaped(value.string()));
    }
    std::string list;
    for (const Value child : value) {
        list += (list.empty() ? "" : ", ") +
                (value.is_object() ? fmt::format("\"{}\": ", child.key()) : "") + as_yaml(child);
    }
    return value.is_object()  ? "{" + list + "}"
           : value.is_array() ? "[" + list + "]"
                              : std::string(value.raw());
}

} // namespace

YamlEditor::YamlEditor(std::string_view yaml, const YamlAsJson& as_json, Value root,
                       std::uint64_t first_line)
    : yaml_(yaml), as_json_(as_json), root_(root), first_line_(first_line), structure_(yaml),
      result_(yaml), expected_(as_json.json.view()) {
    if (const std::string_view line = pop_line(yaml); end_of(line) != yaml.data()) {
        line_end_ = between(end_of(line), yaml.data());
    }
}

const YamlAsJson::Node& YamlEditor::node_of(Value value) const {
    return *std::ranges::lower_bound(
        as_json_.nodes, static_cast<std::size_t>(value.begins_at() - as_json_.json.begin()), {},
        &Node::json_offset);
}

std::string_view YamlEditor::alias_target(Value value) const {
    const Node& anchor = as_json_.nodes[node_of(value).anchor];
    return node_of(value).style == YamlStyle::alias
               ? as_json_.json.view().substr(anchor.json_offset,
                                             anchor.json_end - anchor.json_offset)
               : "";
}

void YamlEditor::change_scalar(Value scalar, std::string_view text, const Edits& edits) {
    if (!edits.empty()) {
        note_change(scalar, text, edits, false);
    }
}

void YamlEditor::note_change(Value scalar, std::string_view text, const Edits& edits,
                             bool is_expected) {
    const Node& node = node_of(scalar);
    const auto [change, is_new] =
        changes_.try_emplace(&node, Change{scalar, Edits(text), is_expected});
    if (is_new) {
        change->second.edits.merge(edits, text);
        const std::optional<Splice> splice = spliced(spelling_of(node), Buffer(text).view(), edits);
        result_.replace(node.raw,
                        splice ? splice->raw : requoted(spelling_of(node), edits.applied(text)));
        is_certain_ = is_certain_ && splice && splice->is_certain;
    }
}

// The edits speak of JSON's punctuation, so their result is compared with the old values instead.
void YamlEditor::change_structure(const Edits& edits) {
    if (edits.empty()) {
        return;
    }
    is_certain_ = false;
    expected_.merge(edits, as_json_.json.view());
    const Buffer text(edits.applied(as_json_.json.view()));
    json::Document document;
    if (!json::Parser().parse(text.view(), document)) {
        compare(root_, document.root());
    }
}

void YamlEditor::compare(Value old, Value now) {
    if (old.raw() == now.raw()) {
        return;
    }
    if (old.is_string() && now.is_string() && !old.is_empty() && !now.is_empty()) {
        // Modes change the start of a text, so its end keeps its spelling and its wrapping.
        const std::string text = json::unescaped(old.string());
        const std::string other = json::unescaped(now.string());
        auto kept = static_cast<std::size_t>(
            std::mismatch(text.rbegin(), text.rend(), other.rbegin(), other.rend()).first -
            text.rbegin());
        while (kept > 0 && is_utf8_tail(text[text.size() - kept])) {
            --kept;
        }
        Edits edits(text);
        edits.replace(std::string_view(text).substr(0, text.size() - kept),
                      other.substr(0, other.size() - kept));
        note_change(old, text, edits, true);
    } else if (!old.has_children() || !now.has_children() || old.is_object() != now.is_object()) {
        replace(old, now);
    } else {
        old.is_object() ? compare_members(old, now) : compare_elements(old, now);
    }
}

void YamlEditor::compare_members(Value old, Value now) {
    const std::vector<Value> olds = children_of(old);
    const std::vector<Value> news = children_of(now);
    const auto at = [](const std::vector<Value>& members, std::size_t index) {
        return index < members.size() ? members[index] : Value();
    };
    Value previous;
    for (std::size_t from = 0, to = 0; from < olds.size() || to < news.size();) {
        const Value before = at(olds, from);
        const Value after = at(news, to);
        const bool same = before && after && before.key() == after.key();
        const bool goes = !same && before && (!after || !now[before.key()]);
        const bool comes = !same && after && (!before || !old[after.key()]);
        if (goes && !comes) {
            remove_member(before, previous, at(olds, ++from));
        } else if (comes && !goes && previous) {
            add_member(old, previous, news[to++]);
        } else if (before && after) {
            rename_member(before, after.key());
            compare(previous = olds[from++], news[to++]);
        } else {
            return;
        }
    }
}

// A copy is spelt as its source is, if that has no anchor and no indentation of its own.
void YamlEditor::add_member(Value object, Value previous, Value member) {
    const Node& source = node_of(previous);
    const bool copies = member.raw() == previous.raw() &&
                        source.style <= YamlStyle::double_quoted && !source.raw.starts_with('&');
    insert_after(
        object, previous,
        fmt::format("{}: {}", member.key(), copies ? std::string(source.raw) : as_yaml(member)));
}

void YamlEditor::rename_member(Value member, std::string_view name) {
    if (const std::string_view key = node_of(member).key; member.key() != name) {
        const bool is_quoted = key.size() == member.key().size() + 2;
        structure_.replace(is_quoted ? key.substr(1, key.size() - 2) : key, name);
    }
}

void YamlEditor::remove_member(Value member, Value previous, Value next) {
    const char* const end = end_of(trim_back(node_of(member).raw));
    if (previous) {
        // A comment after the member before stays, and so does the line end of a block scalar.
        const char* const last = end_of(trim_back(node_of(previous).raw));
        const std::string_view gap = between(last, node_of(member).key.data());
        const char* begin = end_of(trim_back(between(yaml_.data(), end_of(gap))));
        structure_.erase(
            between(begin[-1] == ',' && trim(gap).ends_with(',') ? begin - 1 : begin, end));
    } else {
        structure_.erase(
            between(node_of(member).key.data(), next ? node_of(next).key.data() : end));
    }
}

void YamlEditor::compare_elements(Value old, Value now) {
    const std::vector<Value> olds = children_of(old);
    const std::vector<Value> news = children_of(now);
    if (news.size() < olds.size()) {
        replace(old, now);
        return;
    }
    for (std::size_t at = 0; at < news.size(); ++at) {
        at < olds.size() ? compare(olds[at], news[at])
                         : insert_after(old, olds.back(), as_yaml(news[at]));
    }
}

void YamlEditor::insert_after(Value container, Value previous, std::string_view text) {
    const Node& node = node_of(previous);
    std::string_view rest = between(end_of(trim_back(node.raw)), end_of(yaml_));
    if (node_of(container).style == YamlStyle::flow) {
        structure_.replace(start_point(rest), ", ", text);
        return;
    }
    const bool is_member = container.is_object();
    const std::size_t indent = is_member ? node.key_column : std::max(node.column, 2U) - 2;
    structure_.replace(end_point(pop_line(rest)), line_end_, std::string(indent, ' '),
                       is_member ? "" : "- ", text);
}

void YamlEditor::replace(Value old, Value now) {
    const Node& node = node_of(old);
    for (const Node* inner = &node; inner != as_json_.nodes.data() + as_json_.nodes.size() &&
                                    inner->json_offset < node.json_end;
         ++inner) {
        loses_alias_ = loses_alias_ || inner->style == YamlStyle::alias;
    }
    const bool is_member = !node.key.empty();
    structure_.replace(
        between(is_member ? end_of(node.key) : node.raw.data(), end_of(trim_back(node.raw))),
        is_member ? ": " : "", as_yaml(now));
}

const Edits* YamlEditor::checked_edits() {
    if (is_certain_) {
        return &result_;
    }
    for (const auto& [node, change] : changes_) {
        if (!change.is_expected) {
            expected_.replace(change.scalar.bare(), json::escaped(change.new_text()));
        }
    }
    const std::string expected = expected_.applied(as_json_.json.view());
    result_.merge(structure_, yaml_);
    if (reads_as(expected)) {
        return &result_;
    }
    // Double quotes can hold any text. A number would be none in them, and is spelt as it reads.
    result_.clear();
    result_.merge(structure_, yaml_);
    for (const auto& [node, change] : changes_) {
        change.scalar.is_string()
            ? result_.replace(node->raw, requoted(spelling_of(*node), change.new_text()))
            : result_.replace(node->raw.substr(node->raw.size() - change.scalar.raw().size()),
                              change.new_text());
    }
    return reads_as(expected) ? &result_ : nullptr;
}

bool YamlEditor::reads_as(std::string_view expected) const {
    if (loses_alias_ || result_.overlap()) {
        return false;
    }
    const YamlAsJson read(result_.applied(yaml_));
    return read.problem.empty() && read.json.view() == expected;
}

} // namespace ra::embedded
