#pragma once

#include "base/buffer.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ra::embedded {

enum class YamlStyle : std::uint8_t { plain, single_quoted, double_quoted, literal, folded };

// A YAML text as libyaml reads it, written as a JSON array of its documents.
struct YamlAsJson {
    struct Scalar {
        std::size_t json_offset;
        std::size_t begin; // in the YAML, in characters; with any tag and anchor
        std::size_t end;
        std::size_t line; // from 0, like the column
        std::size_t column;
        YamlStyle style;
    };

    // The text has no BOM.
    explicit YamlAsJson(std::string_view yaml);

    Buffer json;
    std::vector<Scalar> scalars; // those that are values, in order
    std::vector<std::size_t>
        aliased_bodies;  // lines on which a body is an alias of something that is none
    std::string problem; // empty if the text is valid
    std::size_t problem_line = 0;
};

} // namespace ra::embedded
