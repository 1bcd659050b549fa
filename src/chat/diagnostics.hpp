#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ra::chat {

// How an input or one reply went. Of two verdicts, the later one here counts.
enum class Verdict : std::uint8_t { ok, malformed, incomplete, error, stalled };

std::string_view name_of(Verdict verdict);

// This is reported even for a fixture, because its bytes could not be read and so not rewritten.
inline constexpr std::string_view cut_json_message =
    "incomplete: the input ends inside a JSON value";

// In a folder, a file with one of these two faults is skipped.
inline constexpr std::string_view no_chat_message = "the input has no chat traffic";
inline constexpr std::string_view no_response_message = "the input has no response to show";

// One thing that is wrong with an input. With the verdict `ok`, it is only a note.
struct Diagnostic {
    Verdict verdict;
    std::string message;
    std::uint64_t line = 0; // It first occurred here.
    std::uint64_t count = 1;
};

// All that is wrong with one input. Repeats are counted, so that the memory is bounded.
class Diagnostics {
public:
    static constexpr std::size_t max_distinct = 10; // Each verdict may have this many messages.

    void add(Diagnostic diagnostic);

    std::span<const Diagnostic> all() const { return diagnostics_; }
    // The first of the gravest faults. Notes do not count.
    const Diagnostic* worst() const;
    Verdict verdict() const { return worst() == nullptr ? Verdict::ok : worst()->verdict; }

private:
    std::vector<Diagnostic> diagnostics_;
};

// Who collects a diagnostic, and which line it is about.
struct Where {
    Diagnostics& diagnostics;
    std::uint64_t line;
};

} // namespace ra::chat
