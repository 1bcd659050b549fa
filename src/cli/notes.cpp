#include "cli/notes.hpp"

#include <fmt/format.h>

namespace ra::cli {
namespace {

bool holds_any(const os::Descriptor& file, std::initializer_list<std::string_view> words) {
    constexpr std::size_t overlap = 32; // No word is longer, so none is missed between two reads.
    Buffer block;
    for (std::uint64_t at = 0;; at += os::read_size - overlap) {
        const std::size_t count = file.read_at({block.prepare(os::read_size), os::read_size}, at);
        const bool found = std::ranges::any_of(words, [&](std::string_view word) {
            return memmem(block.begin(), count, word.data(), word.size()) != nullptr;
        });
        if (found || count < os::read_size) {
            return found;
        }
    }
}

} // namespace

bool hints_at_chat(const os::Descriptor& file) {
    return holds_any(file, {"\"choices", "\"messages", "\"reasoning", "reasoning:",
                            "reasoning_content", "chat.completion", "chat/completions"});
}

std::string doubt_about_skipped(const Input& input, const os::Descriptor& file,
                                std::string_view start) {
    if (input.is_source_or_prose()) {
        return "";
    }
    if (start.starts_with(framing::gzip_magic)) {
        return "it is compressed with gzip; unpack it first";
    }
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
        start.starts_with(std::string_view("{\0", 2))) {
        return "it seems to be UTF-16; convert it to UTF-8";
    }
    return holds_any(file, {R"("reasoning":)", R"("reasoning_content":)", R"("reasoning\":)",
                            R"("reasoning_content\":)", "'reasoning':", "'reasoning_content':"})
               ? "it has a reasoning field, but is in no form that can be read"
               : "";
}

std::string cause_of_no_change(const chat::Settings& settings, const chat::Progress& progress) {
    if (progress.has_unread_tags) {
        return "the reasoning is in tags; add -e to lift it out";
    }
    if (!progress.has_response && !progress.other_api.empty()) {
        return fmt::format("this is the {} API, and no mode changes that", progress.other_api);
    }
    if (progress.has_request && !progress.has_response && !settings.request.change_anything()) {
        return "the input has only requests; give their mode with --request";
    }
    if (progress.has_response && !progress.has_request && !settings.response.change_anything()) {
        return "the input has only responses; give their mode with --response";
    }
    return "";
}

} // namespace ra::cli
