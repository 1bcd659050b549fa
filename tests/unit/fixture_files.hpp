#pragma once

#include "os/descriptor.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

namespace ra::test {

inline std::string read_file(const std::filesystem::path& path) {
    return os::Descriptor::open(path).read_all();
}

inline std::vector<std::filesystem::path> fixture_inputs() {
    std::vector<std::filesystem::path> inputs;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(RA_FIXTURES)) {
        if (entry.path().stem() == "input") {
            inputs.push_back(entry.path());
        }
    }
    std::ranges::sort(inputs);
    return inputs;
}

} // namespace ra::test
