#include "support/promises.hpp"

#include "support/grammar.hpp"
#include "json/caching_parser.hpp"
#include "json/scalars.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ra::test {
namespace {

std::string describe(json::Value value) {
    std::string text = fmt::format("<{}>", value.key());
    if (!value.is_container()) {
        return text.append(value.raw());
    }
    for (const json::Value child : value) {
        // How a run of numbers is parted into nodes does not matter.
        text += value.is_array() && child.is_number() ? "" : describe(child);
    }
    return fmt::format("{}({} bytes)", text, value.raw().size());
}

// A text with one line and no other value in it is one record, so it is valid or left alone.
bool is_one_record(std::string_view input) {
    return input.starts_with('{') && input.find_first_of("\r\n") == std::string_view::npos;
}

bool is_values(std::string_view text) {
    for (std::size_t size = 1; size <= text.size(); ++size) {
        if ((text[size - 1] == '}' || text[size - 1] == ']') &&
            is_valid_json(text.substr(0, size))) {
            return trim(text.substr(size)).empty() || is_values(text.substr(size));
        }
    }
    return false;
}

// Whether the output has an added chunk that is not the end of a block of ours.
bool releases_held_text(std::string_view input, std::string_view output) {
    while (!output.empty()) {
        const std::string_view line = pop_line(output);
        const bool may_be_added =
            contains(line, "chat.completion.chunk") || contains(line, R"("done":false})");
        const auto count = [&](std::string_view part) {
            std::size_t found = 0;
            for (std::size_t at = 0; (at = line.find(part, at)) != std::string::npos; ++at) {
                ++found;
            }
            return found;
        };
        if (may_be_added && !contains(input, line) &&
            count(R"(</think>\n\n")") < count(R"("content":)")) {
            return true;
        }
    }
    return false;
}

} // namespace

const std::vector<cli::Options>& option_sets() {
    static const std::vector<cli::Options> sets = [] {
        std::vector<cli::Options> all;
        for (const char* words :
             {"", "-d --request reasoning", "-e",
              "--response reasoning --request reasoning_content+fill-all",
              "-e --response reasoning_content+only --request reasoning+fill",
              "--response tags --request tags", "-e --response tags --request parts",
              "--response strip --request strip", "--request parts --drop-comments",
              "-e --response m*=tags -d --request tags", "-d --max-size 100", "--starts-open",
              "-e --response thinking+only --request thinking+fill",
              "--response tags --tag <<...<<a", "-f json -e", "-f events", "-f summary",
              "-f text -q", "-f explain"}) {
            all.push_back(options_from(words));
        }
        return all;
    }();
    return sets;
}

std::string broken_promise(const cli::Options& options, std::string_view input, std::size_t step) {
    const Filtered whole = filtered(options, input);
    const auto differs = [&](std::string_view promise, const Filtered& other) {
        return fmt::format("{}:\n{}\n{}\nbut:\n{}\n{}", promise, whole.output, whole.faults,
                           other.output, other.faults);
    };
    if (const Filtered cut = filtered(options, input, cuts_every(step, input.size()));
        cut != whole) {
        return differs("the output depends on the reads", cut);
    }
    if (const Filtered walked = filtered(options, input, {}, false); walked != whole) {
        return differs("the cache changes the output", walked);
    }
    if (options.format->name == "json" || options.format->name == "summary") {
        for (std::string_view lines = whole.output; !lines.empty();) {
            if (!is_valid_json(pop_line(lines))) {
                return differs("a line of the output is not JSON", {});
            }
        }
    }
    if (!options.format->rewrites_input || whole.output == input) {
        return "";
    }
    if (!options.settings.changes_anything()) {
        return differs("bytes changed with no mode", {});
    }
    if ((is_one_record(input) && !is_values(input)) ||
        (is_valid_json(input) && !is_values(whole.output))) {
        return differs("invalid JSON was edited, or valid JSON broken", {});
    }
    // An edit can take a piece across the size limit, and the next run then reads another stream.
    // Dropped comments can leave a stray line first, and the next run then sees another form.
    // Text that is released in an added chunk could still be a tag, and is held again.
    // Where two models' rules share a stream, what one has written is input for the other.
    const Filtered again = filtered(options, whole.output);
    const bool repeatable =
        !whole.model_changed && !again.model_changed && !options.settings.starts_open &&
        !releases_held_text(input, whole.output) && options.settings.max_size > 4 * input.size() &&
        !(options.settings.drop_comments && whole.verdict != chat::Verdict::ok &&
          !trim_front(whole.output).starts_with("data:"));
    // In a cassette an added chunk may be encoded. Only `tags` adds one for another reason.
    const bool released_in_cassette =
        again.events > whole.events && !contains(whole.output, "\ndata:") &&
        (options.settings.extract ||
         options.settings.response.for_model("m").mode != chat::Mode::tags);
    if (repeatable && !released_in_cassette && again.output != whole.output) {
        return differs("a second run changes the output", again);
    }
    return "";
}

std::string parser_disagreement(std::string_view first, std::string_view second) {
    json::CachingParser with_cache;
    json::CachingParser without_cache(false);
    for (const std::string_view each : {first, second, first}) {
        const Buffer text(trim(each));
        const bool valid = is_valid_json(text.view());
        if (!text.view().starts_with('{') && !text.view().starts_with('[')) {
            if (json::is_scalar(text.view()) != valid) {
                return fmt::format("the scalar {} is judged wrongly", each);
            }
        } else if (!with_cache.parse(text.view()) != valid ||
                   !without_cache.parse(text.view()) != valid) {
            return fmt::format("{} is judged wrongly", each);
        } else if (valid &&
                   describe(with_cache.parsed().root) != describe(without_cache.parsed().root)) {
            return fmt::format("the cache misplaces the values of {}", each);
        }
    }
    return "";
}

std::string split_disagreement(std::span<const std::string> escaped_pieces, bool starts_open) {
    const auto read = [&](std::span<const std::string> pieces) {
        const chat::Tags tags;
        chat::TagReader reader;
        Buffer reasoning;
        Buffer answer;
        for (const std::string& piece : pieces) {
            reader.feed(piece, tags.all(), starts_open, {reasoning, answer});
        }
        reader.release(starts_open, {reasoning, answer});
        return fmt::format("reasoning {} and answer {}", reasoning.view(), answer.view());
    };
    std::string text;
    for (const std::string& piece : escaped_pieces) {
        text += piece;
    }
    const std::string whole = read({&text, 1});
    return read(escaped_pieces) == whole
               ? ""
               : fmt::format("{}, but whole: {}", read(escaped_pieces), whole);
}

} // namespace ra::test
