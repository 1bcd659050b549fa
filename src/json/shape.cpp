#include "json/shape.hpp"

#include "base/search.hpp"
#include "json/scalars.hpp"

#include <array>
#include <span>

namespace ra::json {
namespace {

constexpr std::size_t max_changes = 64;

// A scalar that differs, and how far all that follows it has moved (modulo 2^32).
struct Change {
    Node* node;
    std::uint32_t shift;
};

// The end of the new value in an old scalar's place. An element may be a run of numbers.
const char* hole_end(const Node& node, const char* at, const char* end) {
    const char* value_end = scalar_end(at, end);
    if (node.start == node.begin && value_end != nullptr && is_digit(value_end[-1])) {
        while (value_end < end && *value_end == ',') {
            const char* const next = number_end(value_end + (value_end[1] == ' ' ? 2 : 1), end);
            if (next == nullptr) {
                break;
            }
            value_end = next;
        }
    }
    return value_end;
}

void shift_nodes(std::span<const Change> changes, Node* const end) {
    using Lanes = std::uint32_t __attribute__((vector_size(sizeof(Node))));
    Node* node = changes.front().node;
    std::uint32_t shift = 0;
    const auto move_until = [&](const Node* stop) {
        const Lanes by{shift, shift, shift, 0};
        for (; node != stop; ++node) {
            *node = std::bit_cast<Node>(std::bit_cast<Lanes>(*node) + by);
        }
    };
    for (const Change& change : changes) {
        move_until(change.node);
        node->start += shift;
        node->begin += shift;
        shift = change.shift;
        node++->end += shift;
    }
    move_until(end);
}

} // namespace

void Shape::remember() {
    copy_.clear();
    copy_.append(document.text);
    copy_.seal();
}

bool Shape::adopt(std::string_view text) {
    const std::string_view old = copy_.view();
    if (old.empty()) {
        return false;
    }
    std::array<Change, max_changes> changes; // NOLINT(*-member-init): only `count` are read
    std::size_t count = 0;
    std::size_t old_at = 0;
    std::size_t new_at = 0;
    Node* node = document.nodes.begin();
    Node* const last = document.nodes.end() - 1;
    while (true) {
        const std::size_t same = common_prefix(old.data() + old_at, text.data() + new_at,
                                               std::min(old.size() - old_at, text.size() - new_at));
        old_at += same;
        new_at += same;
        if (old_at == old.size() && new_at == text.size()) {
            break;
        }
        const Node* const previous = node;
        while (node != last && node[1].begin <= old_at) {
            ++node;
        }
        if (node == previous || old_at > node->end || count == max_changes ||
            Value(old.data(), node).is_container()) {
            return false;
        }
        const char* const end =
            hole_end(*node, text.data() + new_at - (old_at - node->begin), end_of(text));
        if (end == nullptr) {
            return false;
        }
        old_at = node->end;
        new_at = static_cast<std::size_t>(end - text.data());
        changes[count++] = {node, static_cast<std::uint32_t>(new_at - old_at)};
    }
    document.text = text;
    if (count > 0) {
        shift_nodes({changes.data(), count}, document.nodes.end());
        const std::size_t kept = changes[0].node->begin;
        copy_.resize(kept);
        copy_.append(text.substr(kept));
    }
    return true;
}

} // namespace ra::json
