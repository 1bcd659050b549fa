#include "embedded/search.hpp"

#include "embedded/codings.hpp"
#include "embedded/scope.hpp"
#include "embedded/stored_body.hpp"
#include "embedded/texts.hpp"
#include "embedded/yaml_editor.hpp"
#include "framing/sniff.hpp"
#include "json/editor.hpp"

#include <fmt/format.h>

namespace ra::embedded {
namespace {

using framing::Frame;
using framing::Framing;
using json::Value;

// A wrapper such as {"__type__":…,"__data__":chunk} has about this many nodes of its own.
constexpr std::uint32_t max_wrapper_nodes = 4;
constexpr std::size_t min_traffic_size = 8;
// No body with reasoning is shorter in a string than this one.
constexpr auto min_body_size = std::string_view(R"({\"messages\":[{\"thinking\":\"a\"}]})").size();

// These members of a chat body are its messages, or settings in which anything may be quoted.
[[gnu::always_inline]] inline bool is_part_of_body(Value member, Value body) {
    const std::string_view key = member.key();
    using json::spells;
    return spells(key, "choices") || spells(key, "messages") || spells(key, "usage") ||
           spells(key, "message") ||
           ((spells(key, "tools") || spells(key, "functions") || spells(key, "response_format") ||
             spells(key, "metadata")) &&
            body["messages"]);
}

// Searches one document. Its objects and strings are recognised by their shape, under any key.
class Search {
public:
    Search(const Context& context, std::string_view text, CassetteEditor& editor,
           const Frame& frame)
        : context_(context), frame_(frame), editor_(editor), text_(text), structure_(text),
          allowance_(context.settings.max_size), line_(frame.line) {}

    // The sink has seen the root already, and has said whether it is a chat body.
    void run(Value root, bool is_body) {
        if (Scope scope(root, nullptr); frame_.kind == Frame::Kind::yaml) {
            // The array of a YAML file's documents is not in the file, so it is no scope.
            for (const Value document : root) {
                visit(document, nullptr);
            }
        } else if (is_body || !is_bare(root) || !on_object(scope)) {
            visit_children(scope, is_body);
        }
        end_stream();
        editor_.change_structure(structure_);
    }

    void report(std::string_view message) {
        static_cast<void>(context_.sink.on_frame(
            {Frame::Kind::invalid, line_, Framing::record, message}, structure_));
    }

private:
    static bool is_bare(Value value) { return value.is_array() || value["index"]; }

    void visit(Value container, Scope* parent) {
        Scope scope(container, parent);
        if (const bool is_chat = on_object(scope); !is_chat || !is_bare(container)) {
            visit_children(scope, is_chat);
        }
    }

    void visit_children(Scope& scope, bool is_body) {
        if (scope.value.is_array() && on_pieces(scope)) {
            return;
        }
        for (const Value child : scope.value) {
            const std::string_view text = child.string();
            if (text.size() >= min_traffic_size && !frame_.is_embedded) {
                on_strings(scope, {&child, 1}, {&text, 1});
            } else if (child.has_children() && !(is_body && is_part_of_body(child, scope.value))) {
                visit(child, &scope);
            } else if (child.is_null()) {
                on_alias(child, scope);
            }
        }
        scope.correct_lengths(editor_);
    }

    // Returns whether the object, or the history, is chat traffic.
    bool on_object(Scope& scope) {
        const Value object = scope.value;
        if (object.is_array() && object.has_children() && !(*object.begin()).is_object() &&
            !(*object.begin()).is_null()) {
            return false;
        }
        const bool in_root_array = frame_.is_record && scope.parent != nullptr &&
                                   scope.parent->parent == nullptr &&
                                   scope.parent->value.is_array();
        auto& outline = outline_.has_value() ? std::any_cast<chat::Outline&>(outline_)
                                             : outline_.emplace<chat::Outline>();
        const Contents contents =
            classify(object, in_root_array || scope.under_body(), context_.settings.tags, outline);
        const Scope* const element = scope.element();
        const bool in_stream = element != nullptr && element->parent->value == last_array_;
        // A chunk with only usage or a finish is known by the stream that it is in.
        const bool counts = contents == Contents::chat ||
                            (in_stream && outline.has_choices_array) ||
                            (contents == Contents::json_error &&
                             (in_stream || in_root_array || scope.errors_count()));
        if (!counts || scope.subject() == Subject::other_api) {
            return false;
        }
        // The chunks of a log or an event stream may each be wrapped, and still be one stream.
        const bool in_log = frame_.framing == Framing::event
                                ? frame_.is_record
                                : element == nullptr && outline.has_delta && !scope.under_body() &&
                                      !contains(text_, "\n");
        if (!in_stream && !in_log) {
            start_stream();
        }
        line_ = editor_.line_of(object);
        Edits edits(object.raw());
        const framing::Handled handled =
            context_.sink.on_frame({Frame::Kind::document,
                                    line_,
                                    in_log               ? frame_.framing
                                    : element != nullptr ? Framing::record
                                                         : Framing::alone,
                                    {},
                                    {object, &outline_}},
                                   edits);
        add_chunk(handled.added_chunk, element);
        if (handled.is_chat && element != nullptr) {
            last_chunk_ = object;
            last_element_ = element->value;
            last_array_ = element->parent->value;
        }
        scope.note_request(handled.is_request);
        if (!edits.empty() && may_change(scope)) {
            structure_.merge(edits, object.raw());
            note_resize(object, edits, scope);
        }
        return handled.is_chat;
    }

    // The recorder may have measured the body as it is spelt here, or in its compact form.
    void note_resize(Value object, const Edits& edits, const Scope& scope) {
        if (scope.parent != nullptr && scope.parent->value.is_object()) {
            const std::string edited = edits.applied(object.raw());
            resize(*scope.parent, object, {object.raw().size(), edited.size()});
            resize(*scope.parent, object,
                   {json::minified(object.raw()).size(), json::minified(edited).size()});
        }
    }

    // An array of strings may be the pieces of one body. Returns whether it was.
    bool on_pieces(Scope& scope) {
        if (frame_.is_embedded || !scope.value.has_children() ||
            StoredBody::coding_of((*scope.value.begin()).string()) == StoredBody::Coding::none) {
            return false;
        }
        std::vector<Value> strings;
        std::vector<std::string_view> texts;
        for (const Value element : scope.value) {
            strings.push_back(element);
            texts.push_back(element.string());
        }
        const bool found = strings.size() > 1 && std::ranges::all_of(strings, &Value::is_string) &&
                           on_strings(scope, strings, texts);
        scope.correct_lengths(editor_);
        return found;
    }

    // Returns whether the strings are a body, even one that cannot be read.
    bool on_strings(Scope& scope, std::span<const Value> strings,
                    std::span<const std::string_view> texts) {
        const Scope place(strings.front(), &scope);
        const StoredBody::Coding coding = StoredBody::coding_of(texts.front());
        if (coding == StoredBody::Coding::none) {
            check_unread(place, texts.front());
            return false;
        }
        const StoredBody stored(texts, coding, allowance_);
        line_ =
            stored.state() == StoredBody::State::other ? line_ : editor_.line_of(strings.front());
        if (stored.state() == StoredBody::State::oversized) {
            report_left(
                fmt::format("it inflates past --max-size ({} bytes)", context_.settings.max_size));
        } else if (stored.state() == StoredBody::State::damaged_gzip &&
                   scope.subject() == Subject::chat) {
            report_left("its gzip data is damaged");
        }
        if (stored.state() != StoredBody::State::readable) {
            return stored.state() != StoredBody::State::other;
        }
        const Contents contents = probe_text(stored.body(), place.under_body(), context_);
        const bool counts = contents == Contents::chat ||
                            (contents == Contents::json_error && place.errors_count()) ||
                            (chat::hints_at_chat(stored.body()) && place.may_be_body() &&
                             scope.subject() == Subject::chat);
        if (!counts || scope.subject() == Subject::other_api) {
            return false;
        }
        start_stream();
        Edits edits(stored.body());
        scope.note_request(read_text(stored.body(), line_, context_, edits));
        if (!edits.empty() && may_change(scope)) {
            const StoredBody::Sizes sizes =
                stored.store(edits, [&](std::size_t at, std::string_view text, const Edits& own) {
                    editor_.change_scalar(strings[at], text, own);
                });
            for (std::size_t kind = 0; kind < sizes.size(); ++kind) {
                resize(scope, strings.front(), {stored.sizes()[kind], sizes[kind]});
            }
        }
        return true;
    }

    // The body of a chat exchange is never passed over in silence.
    void check_unread(const Scope& place, std::string_view text) {
        if (!place.may_be_body() || place.parent->subject() != Subject::chat) {
            return;
        }
        const bool is_encoded =
            !contains(text.substr(0, 16), " ") && from_base64(text.substr(0, min_traffic_size));
        if (!is_encoded && !place.under_body()) {
            return;
        }
        line_ = editor_.line_of(place.value);
        const bool is_zstd = from_base64(text.substr(0, min_traffic_size))
                                 .value_or("")
                                 .starts_with(framing::zstd_magic);
        if (const std::string_view encoding = is_zstd ? "zstd" : place.parent->encoding();
            is_encoded && !encoding.empty() && encoding != "gzip") {
            report_left(fmt::format("it is compressed with {}, and only gzip can be read",
                                    printable(encoding, 20)));
        } else if (chat::hints_at_chat(json::unescaped(text))) {
            report_left("it is not JSON or an event stream from its start");
        }
    }

    // A length may also stand beside a YAML alias of the body.
    void on_alias(Value value, Scope& scope) {
        const std::string_view target = editor_.alias_target(value);
        auto known = std::ranges::lower_bound(resized_, target.data(), {}, &Resized::first);
        for (;
             known != resized_.end() && known->first < end_of(target) && scope.resizes.size() < 16;
             ++known) {
            scope.resizes.push_back(known->second);
        }
    }

    void resize(Scope& scope, Value body, Resize change) {
        scope.resizes.push_back(change);
        resized_.emplace_back(body.begins_at(), change);
    }

    bool may_change(const Scope& scope) {
        const bool is_hashed = scope.in_hashed_request();
        if (is_hashed) {
            report("a request was left as it is: Polly.JS finds it by a hash of its body; record "
                   "it again");
        }
        return !is_hashed;
    }

    void report_left(const std::string& cause) {
        if (context_.settings.has_mode()) {
            report("a body was left as it is: " + cause);
        }
    }

    void start_stream() {
        is_open_ = true; // The lines before this record may have left a stream open.
        end_stream();
        is_open_ = true;
    }

    void end_stream() {
        if (std::exchange(is_open_, false)) {
            add_chunk(context_.sink.on_frame({Frame::Kind::end, line_}, structure_).added_chunk,
                      nullptr);
        }
        last_chunk_ = last_element_ = last_array_ = {};
    }

    // The chunk goes after the last one, in the same wrapper, or else before what comes next.
    void add_chunk(std::string_view chunk, const Scope* next) {
        if (chunk.empty()) {
            return;
        }
        if (!last_element_) {
            structure_.replace(point(next != nullptr ? next->value.begins_at() : text_.data()),
                               chunk, next != nullptr ? "," : "\n");
            return;
        }
        const std::string_view inner = last_chunk_.raw();
        const bool wrapped =
            last_element_.node()->span - last_chunk_.node()->span <= max_wrapper_nodes;
        const std::string_view outer = wrapped ? last_element_.raw() : inner;
        structure_.replace(end_point(last_element_.raw()), ",", json::spacing_beside(last_element_),
                           between(outer.data(), inner.data()), chunk,
                           between(end_of(inner), end_of(outer)));
    }

    using Resized = std::pair<const char*, Resize>;

    const Context& context_;
    const Frame& frame_;
    CassetteEditor& editor_;
    std::string_view text_;
    Edits structure_;
    std::size_t allowance_; // The document's bodies may still unpack to this many bytes.
    std::uint64_t line_;
    std::any outline_; // The tracker takes it from here, so that it sees the shape that was found.
    std::vector<Resized> resized_;
    Value last_chunk_;
    Value last_element_;
    Value last_array_;
    bool is_open_ = false;
};

void search_yaml(const Frame& frame, const Context& context, Edits& edits) {
    const YamlAsJson as_json(frame.text);
    if (!as_json.problem.empty()) {
        static_cast<void>(context.sink.on_frame(
            {Frame::Kind::invalid, frame.line + as_json.problem_line, Framing::event,
             "invalid YAML passed unchanged: " + as_json.problem},
            edits));
        return;
    }
    const std::string_view text = as_json.json.view();
    json::Document document;
    if (text.size() > json::max_text_size || json::Parser().parse(text, document)) {
        throw std::bad_alloc(); // The text is valid, so only its size can stop the parser.
    }
    YamlEditor editor(frame.text, as_json, document.root(), frame.line);
    Search search(context, text, editor, frame);
    search.run(document.root(), false);
    if (const Edits* const checked = editor.checked_edits()) {
        edits.merge(*checked, frame.text);
    } else {
        search.report("the cassette was left as it is: its new text would not read back as meant");
    }
}

// Traffic has an array or a `message` in it, or is a string that starts in a certain way.
[[gnu::noinline]] bool may_hold_traffic(Value value) {
    if (!value.is_object()) {
        return value.is_array()
                   ? value.has_children()
                   : value.string().size() >= min_body_size &&
                         StoredBody::coding_of(value.string()) != StoredBody::Coding::none;
    }
    bool found = static_cast<bool>(value["message"]);
    for (const Value member : value) {
        found = found || may_hold_traffic(member);
    }
    return found;
}

// Nearly all bodies have nothing but messages, short settings and usage.
[[gnu::flatten]] bool may_hold_more(Value body) {
    bool found = false;
    for (const Value member : body) {
        const bool is_large = member.node()->span > 3 ||
                              (member.string().size() >= min_body_size && !member.has_key("id"));
        found = found || (is_large && !is_part_of_body(member, body) && may_hold_traffic(member));
    }
    return found;
}

} // namespace

[[gnu::noinline]] void search(const Frame& frame, bool is_body, const Context& context,
                              Edits& edits) {
    const Value root = frame.document.root;
    if (frame.kind == Frame::Kind::yaml) {
        search_yaml(frame, context, edits);
    } else if (frame.is_record && root && (!is_body || may_hold_more(root))) {
        JsonEditor editor(frame.text, frame.line, edits);
        Search(context, frame.text, editor, frame).run(root, is_body);
    }
}

} // namespace ra::embedded
