#include "base/text.hpp"
#include "cli/command_line.hpp"
#include "support/filtering.hpp"
#include "unit/fixture_files.hpp"

#include <doctest/doctest.h>

#include <array>

namespace ra::test {

TEST_CASE("each fixture gives its output whole, byte by byte, and cut at each offset") {
    namespace fs = std::filesystem;
    REQUIRE(!fixture_inputs().empty());
    for (const fs::path& path : fixture_inputs()) {
        INFO(path.string());
        fs::current_path(path.parent_path());
        const std::string lines = fs::exists("args") ? read_file("args") : "";
        std::vector<std::string> arguments;
        for (std::string_view rest = lines; !rest.empty();) {
            arguments.emplace_back(pop_line(rest));
        }
        const cli::Options options = cli::parse_options(arguments);
        const std::string input = read_file(path);

        const Filtered whole = filtered(options, input);
        CHECK(whole.output == (fs::exists("stdout") ? read_file("stdout") : input));
        CHECK(filtered(options, input, cuts_every(1, input.size())) == whole);
        for (std::size_t cut = 1; cut < input.size(); ++cut) {
            INFO(cut);
            REQUIRE(filtered(options, input, std::array{cut}) == whole);
        }
    }
}

} // namespace ra::test
