#pragma once

// Why a run may have done less than its user expects.

#include "cli/inputs.hpp"

namespace ra::cli {

// Whether a file has words that chat traffic has.
bool hints_at_chat(const os::Descriptor& file);

// Says why a skipped file may be traffic all the same, or nothing.
std::string doubt_about_skipped(const Input& input, const os::Descriptor& file,
                                std::string_view start);

// Says why the modes have changed nothing in an input, if the cause is plain.
std::string cause_of_no_change(const chat::Settings& settings, const chat::Progress& progress);

} // namespace ra::cli
