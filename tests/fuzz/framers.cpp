#include "fuzz/fuzz.hpp"

std::string ra::test::fault_with(std::string_view text, std::size_t hash) {
    return broken_promise(text, hash);
}
