#pragma once

#include <string_view>

namespace ra::test {

// RFC 8259 in UTF-8, written plainly and apart from the product, to judge its parser by.
bool is_valid_json(std::string_view text);

} // namespace ra::test
