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
        std::size_t begin; // This counts characters of the YAML, and includes tag and anchor.
        std::size_t end;
        std::size_t line; // Lines and columns count from 0.
        std::size_t column;
        YamlStyle style;
    };

    // The text has no BOM.
    explicit YamlAsJson(std::string_view yaml);

    Buffer json;
    std::vector<Scalar> scalars; // those that are values, in order
    std::vector<std::size_t>
        aliased_bodies;  // lines on which a body is an alias of something that is none
    std::string problem; // This is empty if the text is valid.
    std::size_t problem_line = 0;
};

} // namespace ra::embedded
