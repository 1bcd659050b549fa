#pragma once

#include "base/buffer.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ra::embedded {

enum class YamlStyle : std::uint8_t {
    plain,
    single_quoted,
    double_quoted,
    literal,
    folded,
    flow,
    block,
    alias
};

// A YAML text as libyaml reads it, written as a JSON array of its documents. An alias is null.
struct YamlAsJson {
    // Where a value is in the YAML. Offsets count bytes, and lines and columns count from 0.
    struct Node {
        std::size_t json_offset;
        std::string_view raw; // This includes any tag and anchor.
        std::string_view key{};
        std::uint32_t line = 0;
        std::uint32_t column = 0;
        std::uint32_t key_column = 0;
        YamlStyle style = YamlStyle::plain;
        std::size_t json_end = 0;
        std::size_t anchor = 0; // An alias stands for the node at this position.
    };

    // The text has no BOM.
    explicit YamlAsJson(std::string_view yaml);

    Buffer json;
    std::vector<Node> nodes; // These are in the order of the text.
    std::string problem;     // This is empty if the text is valid.
    std::size_t problem_line = 0;
};

} // namespace ra::embedded
