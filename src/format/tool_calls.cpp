#include "format/tool_calls.hpp"

#include "chat/copies.hpp"
#include "json/brackets.hpp"
#include "json/parser.hpp"

#include <algorithm>

namespace ra::format {

using json::Value;

namespace {

// Some servers end a call by sending all of its arguments once more.
bool resends(std::string_view known, std::string_view piece, bool has_name) {
    const auto is_whole = [](std::string_view escaped) {
        const Buffer text(json::unescaped(escaped));
        return text.view().starts_with('{') && !json::is_unfinished(text.view());
    };
    return !known.empty() && piece.starts_with('{') && piece.size() * 2 > known.size() &&
           is_whole(piece) && (has_name || is_whole(known)) && chat::is_copy(known, piece);
}

} // namespace

void merge_function(Merged& function, Value piece) {
    for (const Value member : piece) {
        const std::string_view key = member.key();
        if (!is_word(key, "arguments") && !is_word(key, "input")) {
            if (!is_word(key, "index")) {
                function.set(member);
            }
        } else if (member.is_container()) { // Ollama's arguments are an object
            function.append(key, json::escaped(json::minified(member.raw())));
        } else if (resends(function.text_of(key), member.string(), !piece["name"].is_empty())) {
            function.set(member);
        } else {
            function.append(key, member.string());
        }
    }
}

void ToolCalls::add_pieces(const chat::Delta& delta) {
    const Value pieces = delta.message["tool_calls"];
    if (!pieces.has_children()) {
        if (calls_.empty() || delta.whole) {
            calls_.push_back({0});
        }
        if (!count_only_) {
            merge_function(calls_.back().members.child("function"), delta.message["function_call"]);
        }
    }
    for (const Value piece : pieces) {
        if (!piece.is_object()) {
            continue;
        }
        Merged& call = call_for(piece, piece["function"], delta.whole).members;
        for (const Value member : count_only_ ? Value() : piece) {
            if (member.is_object() &&
                (is_word(member.key(), "function") || is_word(member.key(), "custom"))) {
                merge_function(call.child(member.key()), member);
            } else if (!is_word(member.key(), "index") && !member.is_empty()) {
                call.set(member);
            }
        }
    }
}

ToolCalls::Call& ToolCalls::call_for(Value piece, Value function, bool whole) {
    const std::string_view id = piece["id"].string();
    const Value index_value = piece["index"];
    const auto index = parse_count((index_value ? index_value : function["index"]).bare());
    std::size_t place = calls_.size();
    if (index && !whole) {
        const auto found = by_index_.find(*index);
        place = found != by_index_.end() ? found->second : place;
    } else if (const auto found = by_id_.find(id); found != by_id_.end() && !whole) {
        place = found->second;
    } else if (!calls_.empty() && !whole && function["name"].is_empty()) {
        place = calls_.size() - 1;
    }
    // Some servers change the id on the way, so a new one starts a call only with a name.
    // Ollama's calls are each whole, though older versions number them all alike.
    if (place == calls_.size() || function["arguments"].is_object() ||
        (!id.empty() && !calls_[place].id.empty() && id != calls_[place].id &&
         !function["name"].is_empty())) {
        place = calls_.size();
        calls_.push_back({index.value_or(calls_.empty() ? 0 : calls_.back().index)});
        by_index_[calls_.back().index] = place;
    }
    if (!id.empty() && calls_[place].id.empty()) {
        calls_[place].id = id;
        by_id_[calls_[place].id] = place;
    }
    return calls_[place];
}

std::vector<Merged> ToolCalls::take() {
    std::ranges::stable_sort(calls_, {}, &Call::index);
    std::vector<Merged> whole;
    for (Call& call : calls_) {
        if (call.members.text_of("type").empty()) {
            call.members.append("type", "function");
        }
        if (call.members.text_of("type") == "function") {
            call.members.child("function").append("arguments", "");
        }
        whole.push_back(std::move(call.members));
    }
    *this = ToolCalls(count_only_);
    return whole;
}

} // namespace ra::format
