#pragma once

#include <string>
#include <string_view>

namespace ra {

// The text with a '*' for each byte of what may be a credential: a URL's query or password, the
// value of a header that carries one, or an API key. Valid JSON stays valid.
std::string masked(std::string_view text);

// The first words of a line about which nothing is known, as far as they cannot hold a credential.
std::string_view harmless_start(std::string_view line);

} // namespace ra
