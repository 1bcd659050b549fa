#pragma once

#include "cassette/store.hpp"
#include "cassette/yaml_projection.hpp"

#include <map>
#include <optional>
#include <string>

namespace ra::cassette {

// Carries changes of a projection back into its YAML.
class YamlStore final : public Store {
public:
    YamlStore(std::string_view yaml, const YamlProjection& projection, std::uint64_t first_line)
        : yaml_(yaml), projection_(projection), first_line_(first_line),
          expected_(projection.json.view()) {}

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

    const YamlProjection::Scalar* scalar_at(json::Value value) const;
    Edits edits_of_yaml(bool keep_styles) const;

    std::string_view yaml_;
    const YamlProjection& projection_;
    std::uint64_t first_line_;
    std::map<const YamlProjection::Scalar*, Change> changes_;
    Edits expected_; // the same changes, made to the projection
};

} // namespace ra::cassette
