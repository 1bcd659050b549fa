#include "json/shape.hpp"

#include "base/search.hpp"
#include "json/scalars.hpp"

namespace ra::json {
namespace {

// Finds the end of the value that stands in an old scalar's place. In an array, a run of numbers
// counts as one value.
const char* slot_end(const Node& node, const char* at, const char* end) {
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

} // namespace

std::uint64_t Shape::hash_of(const Document& document) {
    std::uint64_t hash = 0;
    for (const Node& node : document.nodes) {
        const auto initial = static_cast<unsigned char>(document.text[node.start + 1]);
        const std::uint64_t key =
            node.start == node.begin ? 0 : (node.begin - node.start) << 8 | initial;
        hash = std::rotl(hash, 7) + (key << 16 | node.span) * 0x9E3779B97F4A7C15;
    }
    return hash;
}

void Shape::remember(const Document& other) {
    document.text = other.text;
    document.nodes.clear();
    std::ranges::copy(other.nodes, document.nodes.prepare(other.nodes.size()));
    document.nodes.resize(other.nodes.size());
    changed_ = {};
    copy_.clear();
    copy_.append(document.text);
    copy_.seal();
}

[[gnu::flatten]] bool Shape::match(std::string_view text) {
    const std::string_view old = copy_.view();
    if (old.empty()) {
        return false;
    }
    const char* const end = text.data() + std::min(text.size(), max_size);
    std::array<Change, max_changes> changes; // NOLINT(*-member-init): only `count` are read
    std::size_t count = 0;
    Node* node = document.nodes.begin();
    std::size_t old_at = 0;
    const char* at = text.data();
    // The texts are mostly equal before the first scalar that changed last time, and after the
    // last. memcmp has wider registers to find that out with.
    const auto skip_equal = [&](std::size_t size) {
        if (size <= between(at, end).size() && std::memcmp(&old[old_at], at, size) == 0) {
            old_at += size;
            at += size;
        }
    };
    skip_equal(document.nodes[changed_[0]].begin);
    while (old_at != old.size()) {
        const std::size_t same = common_prefix(
            &old[old_at], at, std::min(old.size() - old_at, static_cast<std::size_t>(end - at)));
        old_at += same;
        at += same;
        if (old_at == old.size()) {
            break;
        }
        node = count < max_changes ? find_slot(node, &document.nodes[changed_[count]], old_at)
                                   : nullptr;
        if (node == nullptr ||
            (at = slot_end(*node, at - (old_at - node->begin), end)) == nullptr) {
            return false;
        }
        old_at = node->end;
        changes[count++] = {node, static_cast<std::uint32_t>(at - text.data()) - node->end};
        if (count == change_count_) {
            skip_equal(old.size() - old_at);
        }
    }
    document.text = between(text.data(), at);
    if ((change_count_ = count) > 0) {
        apply(changes.data(), count, document.text);
    }
    return true;
}

// Finds the scalar after that node in which the offset lies, or at whose end it is.
Node* Shape::find_slot(Node* after, Node* likely, std::size_t offset) {
    if (likely > after && likely->begin <= offset && offset < likely->end) {
        return likely;
    }
    Node* node = after;
    while (node + 1 != document.nodes.end() && node[1].begin <= offset) {
        ++node;
    }
    return node != after && offset <= node->end && !Value(copy_.begin(), node).is_container()
               ? node
               : nullptr;
}

void Shape::apply(const Change* changes, std::size_t count, std::string_view text) {
    using Lanes = std::uint32_t __attribute__((vector_size(sizeof(Node))));
    const std::size_t kept = changes[0].node->begin;
    std::uint32_t before = 0;
    for (std::size_t index = 0; index < count; ++index) {
        auto [node, shift] = changes[index];
        changed_[index] = static_cast<std::uint16_t>(node - document.nodes.begin());
        node->start += before;
        node->begin += before;
        node->end += shift;
        const Node* const stop = index + 1 < count ? changes[index + 1].node : document.nodes.end();
        for (const Lanes by{shift, shift, shift, 0}; ++node != stop;) {
            *node = std::bit_cast<Node>(std::bit_cast<Lanes>(*node) + by);
        }
        before = shift;
    }
    // A block at a time is quicker than memcpy for the few bytes that follow a token.
    copy_.resize(kept);
    char* const to = copy_.prepare(text.size() - kept) - kept;
    for (std::size_t at = kept; at < text.size(); at += padding) {
        std::memcpy(to + at, text.data() + at, padding);
    }
    copy_.resize(text.size());
}

} // namespace ra::json
