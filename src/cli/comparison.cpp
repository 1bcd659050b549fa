#include "cli/comparison.hpp"

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "filter/ignoring.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ra::cli {
namespace {

constexpr std::size_t context_before = 36;
constexpr std::size_t context_after = 72;
constexpr std::size_t kept_before = 1024; // This shows whether a difference lies in a credential.

// The rest of a line, as far as it is worth showing. A line end shows only if it is the difference.
std::string excerpt(std::string_view hidden, std::string_view before, std::string_view after) {
    const std::size_t line_end = after.find_first_of("\r\n");
    const std::string_view shown =
        after.substr(0, line_end == 0 ? (after.starts_with("\r\n") ? 2 : 1) : line_end);
    const std::string text =
        masked(std::string(hidden).append(before).append(shown)).substr(hidden.size());
    return printable(text, printable(before).size() + context_after - 8) +
           (after.empty() ? "<end of file>" : "");
}

} // namespace

void Comparison::expect(std::string_view bytes) {
    if (!differs_ || expected().size() < context_after) {
        expected_.drop_front(std::exchange(compared_, 0));
        expected_.append(bytes);
    }
}

void Comparison::write(std::string_view bytes) {
    if (!ignored_.empty()) {
        written_.append(bytes);
        return;
    }
    while (!bytes.empty() && !differs_) {
        differs_ = expected().empty() && !refill();
        std::string_view same = expected().substr(0, bytes.size());
        if (!bytes.starts_with(same)) {
            same = between(same.data(), std::ranges::mismatch(same, bytes).in1);
            differs_ = true;
        }
        pass(same);
        bytes.remove_prefix(same.size());
    }
    actual_ += bytes.substr(0, context_after - actual_.size());
}

std::optional<std::string> Comparison::difference_ignoring(std::string_view name) {
    while (refill()) {
    }
    const Edits removals = filter::without_members(expected_.seal(), ignored_);
    Comparison rest({});
    rest.expect(removals.applied(expected_.view()));
    rest.write(filter::without_members(written_.seal(), ignored_).applied(written_.view()));
    // The line that is named is the golden file's own.
    std::size_t offset = rest.compared_;
    for (const Edits::Edit& edit : removals) {
        offset += edit.offset <= offset ? edit.length - edit.text_length : 0;
    }
    rest.line_ = 1 + count_line_feeds(expected_.view().substr(0, offset));
    return rest.difference(name);
}

std::optional<std::string> Comparison::difference(std::string_view name) {
    if (!ignored_.empty()) {
        return difference_ignoring(name);
    }
    while (expected().size() < context_after && refill()) {
    }
    if (!differs_ && expected().empty()) {
        return std::nullopt;
    }
    std::string_view before = std::string_view(before_).substr(before_.rfind('\n') + 1);
    const std::string_view cut = before.size() >= context_before ? "..." : "";
    before.remove_prefix(before.size() - std::min(before.size(), context_before));
    while (!before.empty() && is_utf8_tail(before.front())) {
        before.remove_prefix(1);
    }
    const std::string_view hidden = between(before_.data(), before.data());
    return fmt::format("{}:{}: differs\n  - {}{}\n  + {}{}\n", printable(name), line_, cut,
                       excerpt(hidden, before, expected().substr(0, context_after)), cut,
                       excerpt(hidden, before, actual_));
}

bool Comparison::refill() {
    if (!golden_) {
        return false;
    }
    expected_.drop_front(std::exchange(compared_, 0));
    const std::size_t count = golden_.read({expected_.prepare(os::read_size), os::read_size});
    expected_.resize(expected_.size() + count);
    return count > 0;
}

void Comparison::pass(std::string_view same) {
    compared_ += same.size();
    line_ += count_line_feeds(same);
    before_ += same.substr(same.size() - std::min(same.size(), kept_before));
    before_.erase(0, before_.size() - std::min(before_.size(), kept_before));
}

} // namespace ra::cli
