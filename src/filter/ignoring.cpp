#include "filter/ignoring.hpp"

#include "framing/auto_framer.hpp"
#include "json/canonical.hpp"
#include "json/editor.hpp"

namespace ra::filter {
namespace {

class MemberRemover final : public framing::FrameSink {
public:
    explicit MemberRemover(std::span<const std::string> keys) : keys_(keys) {}

    framing::Handled on_frame(const framing::Frame& frame, Edits& edits) override {
        if (frame.kind == framing::Frame::Kind::document) {
            remove_from(frame.document.root, edits);
        }
        return {};
    }

private:
    void remove_from(json::Value container, Edits& edits) const {
        std::vector<json::Value> removed;
        for (const json::Value child : container) {
            json::has_any_key(child, keys_) ? removed.push_back(child) : remove_from(child, edits);
        }
        json::remove_children(edits, removed);
    }

    std::span<const std::string> keys_;
};

} // namespace

Edits without_members(std::string_view text, std::span<const std::string> keys) {
    MemberRemover remover(keys);
    json::CachingParser parser;
    Edits edits(text);
    framing::AutoFramer({remover, parser, json::max_text_size}, {}).read({text, true}, edits);
    return edits;
}

} // namespace ra::filter
