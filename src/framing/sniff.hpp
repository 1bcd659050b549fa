#pragma once

#include "framing/lines.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace ra::framing {

enum class Syntax : std::uint8_t { undecided, sse, json, http, yaml, unknown };

// Tells the form from the first bytes after a BOM and whitespace. More input never changes an
// answer other than `undecided`, which the end of the input rules out.
Syntax sniff(const Window& window);

std::string_view name_of(Syntax syntax);

// What an input of unknown form is, as far as its first bytes show.
std::string describe_unknown(std::string_view start);

// Whether an input is compressed, or in UTF-16.
bool is_packed_or_wide(std::string_view start);

bool starts_like_event(std::string_view text);

// Whether a text starts as nothing but traffic does, so that a fault in it is worth a report.
bool starts_like_traffic(std::string_view start);

inline constexpr std::string_view gzip_magic = "\x1F\x8B";
inline constexpr std::string_view zstd_magic = "\x28\xB5\x2F\xFD";

} // namespace ra::framing
