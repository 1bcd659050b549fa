#pragma once

#include "chat/delta.hpp"
#include "format/merged.hpp"

#include <map>
#include <string>
#include <vector>

namespace ra::format {

// One choice's tool calls, put together from their pieces.
class ToolCalls {
public:
    explicit ToolCalls(bool count_only = false) : count_only_(count_only) {}

    void add(const chat::Delta& delta) {
        if (delta.calls_tools()) {
            add_pieces(delta);
        }
    }

    std::size_t count() const { return calls_.size(); }
    // Removes the calls, and returns them whole in the order of their indexes.
    std::vector<Merged> take();

private:
    struct Call {
        std::uint64_t index;
        std::string id{};
        Merged members{};
    };

    void add_pieces(const chat::Delta& delta);
    Call& call_for(json::Value piece, json::Value function, bool whole);

    std::vector<Call> calls_;
    std::map<std::uint64_t, std::size_t> by_index_; // Each index leads to its latest call.
    std::map<std::string, std::size_t, std::less<>> by_id_;
    bool count_only_;
};

// Adds the pieces of a function's name and arguments.
void merge_function(Merged& function, json::Value piece);

} // namespace ra::format
