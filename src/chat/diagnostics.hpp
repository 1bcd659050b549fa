#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ra::chat {

// How an input or one reply went. Of two, the later one here counts.
enum class Verdict : std::uint8_t { ok, malformed, incomplete, error, stalled };

std::string_view name_of(Verdict verdict);

// The one incomplete input that has bytes which could not be read, and so not rewritten.
inline constexpr std::string_view cut_json_message =
    "incomplete: the input ends inside a JSON value";

// With the outcome `ok` it is a note, which leaves the status alone.
struct Diagnostic {
    Verdict verdict;
    std::string message;
    std::uint64_t line = 0; // of its first occurrence
    std::uint64_t count = 1;
};

// All that was wrong with one input, in bounded memory.
class Diagnostics {
public:
    void add(Verdict verdict, std::uint64_t line, std::string_view message);

    std::span<const Diagnostic> all() const { return diagnostics_; }
    // The first of the gravest faults, if there is any.
    const Diagnostic* worst() const;
    Verdict verdict() const { return worst() == nullptr ? Verdict::ok : worst()->verdict; }

private:
    std::vector<Diagnostic> diagnostics_;
};

} // namespace ra::chat
