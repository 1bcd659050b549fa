#pragma once

#include "base/edits.hpp"
#include "embedded/yaml_as_json.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace ra::embedded {

// A scalar as its file spells it.
struct YamlScalar {
    std::string_view raw;
    YamlStyle style;
    std::size_t column;
    std::string_view line_end;
};

struct Splice {
    std::string raw;
    // Nothing was written that YAML could read in another way, so it need not be read back.
    bool is_certain;
};

// The scalar with its padded text edited, and all else (style, escapes, wrapping) as it was.
// Nothing if its style cannot hold the new text.
std::optional<Splice> spliced(const YamlScalar& scalar, std::string_view text, const Edits& edits);

// The scalar with a new text in double quotes, which can hold any.
std::string requoted(const YamlScalar& scalar, std::string_view text);

} // namespace ra::embedded
