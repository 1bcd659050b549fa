#pragma once

#include "embedded/cassette_editor.hpp"
#include "embedded/yaml_scalar.hpp"

#include <map>
#include <optional>
#include <string>

namespace ra::embedded {

// Carries edits of the JSON that a YAML file stands for back into the file.
class YamlEditor final : public CassetteEditor {
public:
    YamlEditor(std::string_view yaml, const YamlAsJson& as_json, json::Value root,
               std::uint64_t first_line);

    std::uint64_t line_of(json::Value value) override { return first_line_ + node_of(value).line; }
    std::string_view alias_target(json::Value value) const override;
    void change_scalar(json::Value scalar, std::string_view text, const Edits& edits) override;
    void change_structure(const Edits& edits) override;

    // The edits of the YAML, or null if their result would not read as exactly what was meant.
    const Edits* checked_edits();

private:
    using Node = YamlAsJson::Node;
    struct Change {
        json::Value scalar;
        Edits edits;      // These are edits of its unescaped text.
        bool is_expected; // They are part of `expected_` already.

        std::string new_text() const { return edits.applied(json::unescaped(scalar.bare())); }
    };

    const Node& node_of(json::Value value) const;
    void compare(json::Value old, json::Value now);
    void compare_members(json::Value old, json::Value now);
    void compare_elements(json::Value old, json::Value now);
    void add_member(json::Value object, json::Value previous, json::Value member);
    void rename_member(json::Value member, std::string_view name);
    void remove_member(json::Value member, json::Value previous, json::Value next);
    void insert_after(json::Value container, json::Value previous, std::string_view text);
    void replace(json::Value old, json::Value now);
    void note_change(json::Value scalar, std::string_view text, const Edits& edits,
                     bool is_expected);
    YamlScalar spelling_of(const Node& node) const {
        return {node.raw, node.style, node.column, line_end_};
    }
    bool reads_as(std::string_view expected) const;

    std::string_view yaml_;
    const YamlAsJson& as_json_;
    json::Value root_;
    std::uint64_t first_line_;
    std::string_view line_end_ = "\n";
    std::map<const Node*, Change> changes_;
    Edits structure_;
    Edits result_;
    bool is_certain_ = true; // The result need not be read back.
    Edits expected_;         // The new YAML must read as the JSON with these edits.
    bool loses_alias_ = false;
};

} // namespace ra::embedded
