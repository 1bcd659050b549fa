#include "embedded/search.hpp"

#include "embedded/headers.hpp"
#include "framing/sniff.hpp"
#include "json/editor.hpp"
#include "json/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ra::embedded {
namespace {

using chat::Verdict;
using json::Value;

// A wrapper such as {"__type__":…,"__data__":chunk} has about this many nodes of its own.
constexpr std::uint32_t max_wrapper_nodes = 4;

// The body that a member of a request or response holds, if it holds one.
Value body_in(Value member, Value owner) {
    if (member.has_key("body") || member.has_key("parsed_body")) {
        return member;
    }
    const bool har =
        member.has_key("postData") || (member.has_key("content") && owner.has_key("response"));
    return har && member.is_object() ? member["text"] : Value();
}

bool is_traffic(std::string_view body) {
    body = trim_front(without_bom(body));
    const framing::Syntax syntax = framing::sniff({body, true});
    return syntax == framing::Syntax::sse ||
           (syntax == framing::Syntax::json && (body[0] == '{' || body[0] == '['));
}

// Nothing if there is no sign that it is chat traffic at all. Beside a body that could be read, a
// word such as "base64" is no further one, though it decodes.
std::string why_unreadable(const StoredBody& stored, Value owner, bool beside_traffic,
                           std::size_t max_size) {
    if (stored.state() == StoredBody::State::oversized) {
        return fmt::format("it inflates past --max-size ({} bytes)", max_size);
    }
    if (stored.state() == StoredBody::State::damaged_gzip) {
        return "its gzip data is damaged";
    }
    if (stored.in_base64() && !beside_traffic) {
        const std::string_view encoding =
            stored.body().starts_with(framing::zstd_magic) ? "zstd" : recorded_encoding(owner);
        if (!encoding.empty() && encoding != "gzip") {
            return fmt::format("it is compressed with {}, and only gzip can be read",
                               printable(encoding, 20));
        }
    }
    return chat::hints_at_chat(stored.body()) ? "it is not JSON or an event stream from its start"
                                              : "";
}

} // namespace

void Search::run(Value root, std::string_view text, CassetteEditor& store, bool array_of_bodies) {
    editor_ = &store;
    allowance_ = settings_.max_size;
    text_ = text;
    structure_.rebase(text);
    judged_exchange_ = measured_owner_ = {};
    if (!array_of_bodies) {
        find_owners(root, {});
        return;
    }
    for (const Value element : root) {
        errors_count_ = true;
        if (!take_object(element, element)) {
            find_owners(element, {});
        }
    }
    end_objects();
}

void Search::find_owners(Value value, Value parent) {
    std::vector<Resize> resizes;
    for (const Value child : value) {
        if (const Value body = body_in(child, value)) {
            rewrite_body(body, value, parent.is_object() ? parent : value, resizes);
        } else if (child.has_children()) {
            find_owners(child, value);
        }
    }
    if (!resizes.empty()) {
        correct_lengths(value, resizes);
    }
}

void Search::rewrite_body(Value body, Value owner, Value exchange, std::vector<Resize>& resizes) {
    end_objects();
    const std::uint64_t requests = pipeline_.progress().requests;
    const Subject subject = subject_of(exchange);
    errors_count_ =
        subject == Subject::chat || (subject == Subject::unknown && body.has_key("body"));
    std::vector<Value> strings;
    visit_body(body, {}, strings);
    if (!structure_.empty() && has_lengths(owner)) {
        Edits own(body.raw());
        for (const Edits::Edit& edit : structure_) {
            own.replace(text_.substr(edit.offset, edit.length), structure_.text_of(edit));
        }
        const std::string edited = own.applied(body.raw());
        resizes.push_back({body.raw().size(), edited.size()});
        resizes.push_back({json::minified(body.raw()).size(), json::minified(edited).size()});
    }
    const bool has_objects = static_cast<bool>(last_chunk_);
    end_objects();
    rewrite_strings(strings, owner, exchange, has_objects, resizes);
    if (pipeline_.progress().requests != requests) {
        judged_exchange_ = exchange; // whatever its URL
        subject_ = Subject::chat;
    }
}

void Search::visit_body(Value value, Value element, std::vector<Value>& strings) {
    if (value.is_string()) {
        strings.push_back(value);
    } else if (!take_object(value, element)) {
        for (const Value child : value) {
            visit_body(child, value.is_array() ? child : element, strings);
        }
    }
}

void Search::rewrite_strings(const std::vector<Value>& strings, Value owner, Value exchange,
                             bool beside_objects, std::vector<Resize>& resizes) {
    std::vector<std::pair<Value, StoredBody>> bodies;
    std::vector<std::pair<Value, StoredBody>> others;
    for (const Value string : strings) {
        StoredBody stored(string.string(), allowance_);
        const bool readable =
            stored.state() == StoredBody::State::readable && is_traffic(stored.body());
        (readable ? bodies : others).emplace_back(string, std::move(stored));
    }
    // The strings of one body are one stream, so one that shows chat traffic speaks for all.
    Contents contents = Contents::other;
    for (const auto& [string, stored] : bodies) {
        const bool vouched =
            subject_of(exchange) == Subject::chat && chat::hints_at_chat(stored.body());
        if (contents != Contents::chat) {
            contents = vouched ? Contents::chat : std::max(contents, probe_(stored.body()));
        }
    }
    const bool beside_traffic = beside_objects || !bodies.empty();
    if (contents == Contents::other || (contents == Contents::json_error && !errors_count_)) {
        bodies.clear();
    }
    for (const auto& [string, stored] : others) {
        const std::string cause = why_unreadable(stored, owner, beside_traffic, settings_.max_size);
        if (!cause.empty() && settings_.change_anything() &&
            (stored.state() == StoredBody::State::oversized ||
             subject_of(exchange) == Subject::chat)) {
            pipeline_.line = editor_->line_of(string);
            pipeline_.report(Verdict::malformed, "a body was left as it is: " + cause);
            pipeline_.end_fault();
        }
    }
    std::array<Resize, std::tuple_size_v<StoredBody::Sizes>> totals{};
    bool changed = false;
    for (const auto& [string, stored] : bodies) {
        pipeline_.line = editor_->line_of(string);
        Edits edits(stored.body());
        rewrite_text_(stored.body(), string != bodies.back().first, edits);
        const StoredBody::Sizes sizes = stored.store(edits);
        for (std::size_t kind = 0; kind < totals.size(); ++kind) {
            totals[kind].from += stored.sizes()[kind];
            totals[kind].to += sizes[kind];
        }
        if (!edits.empty()) {
            editor_->change_scalar(string, stored.text(), edits);
            changed = true;
        }
    }
    if (changed) {
        resizes.insert(resizes.end(), totals.begin(), totals.end());
    }
}

// A browser's HAR has scripts and images too, which are no cause for a report.
Search::Subject Search::subject_of(Value exchange) {
    if (exchange != judged_exchange_) {
        const std::string_view url = recorded_url(exchange);
        judged_exchange_ = exchange;
        const bool is_chat = contains(url, "chat/completions") || url.ends_with("/api/chat");
        subject_ = is_chat ? Subject::chat : url.empty() ? Subject::unknown : Subject::other;
    }
    return subject_;
}

bool Search::has_lengths(Value owner) {
    if (owner != measured_owner_) {
        measured_owner_ = owner;
        owner_has_lengths_ = !recorded_lengths(owner).empty();
    }
    return owner_has_lengths_;
}

void Search::correct_lengths(Value owner, const std::vector<Resize>& resizes) {
    for (const Value length : recorded_lengths(owner)) {
        const auto recorded = parse_count(length.bare());
        const auto resize = std::ranges::find_if(
            resizes, [&](const Resize& known) { return known.from == recorded; });
        if (resize != resizes.end() && resize->to != resize->from) {
            Edits edits(length.bare());
            edits.replace(length.bare(), std::to_string(resize->to));
            editor_->change_scalar(length, length.bare(), edits);
        }
    }
}

bool Search::take_object(Value object, Value element) {
    if (!object.is_object()) {
        return false;
    }
    outline_.read(object);
    if (!errors_count_ && !last_chunk_ && !chat::Body(object, outline_).has_messages()) {
        return false;
    }
    pipeline_.line = editor_->line_of(object);
    const bool taken = pipeline_.take(
        {object, outline_}, element ? chat::Framing::record : chat::Framing::alone, structure_);
    place_added_chunk();
    if (taken) {
        last_chunk_ = object;
        last_element_ = element;
    }
    return taken;
}

void Search::end_objects() {
    pipeline_.end_stream(false);
    place_added_chunk();
    if (!structure_.empty() && !editor_->change_structure(structure_)) {
        pipeline_.report(
            Verdict::malformed,
            "a body was left as it is: it is stored as YAML structure, not as a string");
    }
    structure_.clear();
    last_chunk_ = last_element_ = {};
}

void Search::place_added_chunk() {
    const std::string_view chunk = pipeline_.take_added_chunk();
    if (chunk.empty()) {
        return;
    }
    if (!last_element_) {
        structure_.replace(start_point(text_), chunk, "\n"); // the stream of the lines before
        return;
    }
    const std::string_view inner = last_chunk_.raw();
    const bool wrapped = last_element_.node()->span - last_chunk_.node()->span <= max_wrapper_nodes;
    const std::string_view outer = wrapped ? last_element_.raw() : inner;
    structure_.replace(end_point(last_element_.raw()), ",", json::spacing_beside(last_element_),
                       between(outer.data(), inner.data()), chunk,
                       between(end_of(inner), end_of(outer)));
}

} // namespace ra::embedded
