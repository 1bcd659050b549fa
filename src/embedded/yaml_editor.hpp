#pragma once

#include "embedded/cassette_editor.hpp"
#include "embedded/yaml_as_json.hpp"

#include <map>
#include <optional>
#include <string>

namespace ra::embedded {

// Carries changes of a projection back into its YAML.
class YamlEditor final : public CassetteEditor {
public:
    YamlEditor(std::string_view yaml, const YamlAsJson& as_json, std::uint64_t first_line)
        : yaml_(yaml), as_json_(as_json), first_line_(first_line), expected_(as_json.json.view()) {}

    std::uint64_t line_of(json::Value value) override;
    void change_scalar(json::Value scalar, std::string_view text, const Edits& edits) override;
    bool change_structure(const Edits& /*edits*/) override { return false; }

    // The edits of the YAML, if libyaml reads their result as exactly what was meant.
    std::optional<Edits> checked_edits() const;

private:
    struct Change {
        std::string text;
        Edits edits;
    };

    const YamlAsJson::Scalar* scalar_at(json::Value value) const;
    Edits edits_of_yaml(bool keep_styles) const;

    std::string_view yaml_;
    const YamlAsJson& as_json_;
    std::uint64_t first_line_;
    std::map<const YamlAsJson::Scalar*, Change> changes_;
    Edits expected_; // The new YAML must read as the JSON with these edits.
};

} // namespace ra::embedded
