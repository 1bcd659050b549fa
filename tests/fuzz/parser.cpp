#include "base/text.hpp"
#include "fuzz/fuzz.hpp"

// The first line is learnt, and the rest compared with it.
std::string ra::test::fault_with(std::string_view text, std::size_t /*hash*/) {
    const std::string_view first = pop_line(text);
    return parser_disagreement(first, text);
}
