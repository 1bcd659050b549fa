#include "fuzz/fuzz.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    const std::size_t hash = std::hash<std::string_view>()(text);
    if (const std::string fault = ra::test::fault_with(text, hash); !fault.empty()) {
        fmt::print(stderr, "option set {}: {}\n", hash % ra::test::option_sets().size(), fault);
        std::abort();
    }
    return 0;
}
