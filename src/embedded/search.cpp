#include "embedded/search.hpp"

#include "chat/outline.hpp"
#include "embedded/headers.hpp"
#include "embedded/stored_body.hpp"
#include "embedded/texts.hpp"
#include "embedded/yaml_editor.hpp"
#include "framing/sniff.hpp"
#include "json/editor.hpp"
#include "json/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ra::embedded {
namespace {

using framing::Frame;
using framing::Framing;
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

// What an exchange is about, as its URL or its request shows.
enum class Subject : std::uint8_t { unknown, chat, other };

Subject subject_of(Value exchange) {
    const std::string_view url = recorded_url(exchange);
    if (contains(url, "chat/completions") || url.ends_with("/api/chat")) {
        return Subject::chat;
    }
    return url.empty() ? Subject::unknown : Subject::other;
}

// Searches one document: the elements of a top-level array, and all at or below a body's key.
class Search {
public:
    Search(const Context& context, std::string_view text, CassetteEditor& editor,
           const Frame& frame)
        : context_(context), editor_(editor), text_(text), structure_(text),
          allowance_(context.settings.max_size), is_embedded_(frame.is_embedded),
          line_(frame.line) {}

    void search_array(Value root) {
        for (const Value element : root) {
            if (!on_object(element, element, true)) {
                search_owners(element, {});
            }
        }
        end_objects();
    }

    // An owner is a request or response that has a body.
    void search_owners(Value value, Value parent) {
        std::vector<Resize> resizes;
        for (const Value child : value) {
            if (const Value body = body_in(child, value)) {
                on_body(body, value, parent.is_object() ? parent : value, resizes);
            } else if (child.has_children()) {
                search_owners(child, value);
            }
        }
        for (const Value length :
             resizes.empty() ? std::vector<Value>() : recorded_lengths(value)) {
            const auto resize =
                std::ranges::find(resizes, parse_count(length.bare()), &Resize::from);
            if (resize != resizes.end() && resize->to != resize->from) {
                Edits edits(length.bare());
                edits.replace(length.bare(), std::to_string(resize->to));
                editor_.change_scalar(length, length.bare(), edits);
            }
        }
    }

    void report(std::string_view message, Framing framing = Framing::event) {
        static_cast<void>(
            context_.sink.on_frame({Frame::Kind::invalid, line_, framing, message}, structure_));
    }

private:
    struct Resize {
        std::uint64_t from;
        std::uint64_t to;
    };
    using Strings = std::vector<std::pair<Value, StoredBody>>;

    void on_body(Value body, Value owner, Value exchange, std::vector<Resize>& resizes) {
        end_objects();
        if (exchange != exchange_) {
            subject_ = subject_of(exchange_ = exchange);
        }
        const bool errors_count =
            subject_ == Subject::chat || (subject_ == Subject::unknown && body.has_key("body"));
        Strings strings;
        visit_body(body, {}, errors_count, strings);
        if (!structure_.empty()) {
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
        keep_traffic(strings, owner, has_objects);
        if (!is_embedded_ &&
            contents_of(strings) >= (errors_count ? Contents::json_error : Contents::chat)) {
            rewrite_strings(strings, resizes);
        }
    }

    void visit_body(Value value, Value element, bool errors_count, Strings& strings) {
        if (value.is_string()) {
            strings.emplace_back(value, StoredBody(value.string(), allowance_));
        } else if (!on_object(value, element, errors_count)) {
            for (const Value child : value) {
                visit_body(child, value.is_array() ? child : element, errors_count, strings);
            }
        }
    }

    // Removes the strings that cannot be read as traffic, and reports those that should have been.
    void keep_traffic(Strings& strings, Value owner, bool beside_objects) {
        const auto others =
            std::stable_partition(strings.begin(), strings.end(), [](const auto& entry) {
                return entry.second.state() == StoredBody::State::readable &&
                       is_traffic(entry.second.body());
            });
        for (const auto& [string, stored] : std::span(others, strings.end())) {
            const bool matters =
                stored.state() == StoredBody::State::oversized || subject_ == Subject::chat;
            const std::string cause =
                matters && context_.settings.has_mode()
                    ? why_unreadable(stored, owner, beside_objects || others != strings.begin(),
                                     context_.settings.max_size)
                    : "";
            if (!cause.empty()) {
                line_ = editor_.line_of(string);
                report("a body was left as it is: " + cause, Framing::record);
            }
        }
        strings.erase(others, strings.end());
    }

    // The strings of one body are one stream, so one that shows chat traffic speaks for all.
    Contents contents_of(const Strings& strings) const {
        Contents contents = Contents::other;
        for (const auto& [string, stored] : strings) {
            if (contents == Contents::chat ||
                (subject_ == Subject::chat && chat::hints_at_chat(stored.body()))) {
                return Contents::chat;
            }
            contents = std::max(contents, probe_text(stored.body(), context_));
        }
        return contents;
    }

    void rewrite_strings(const Strings& strings, std::vector<Resize>& resizes) {
        std::array<Resize, std::tuple_size_v<StoredBody::Sizes>> totals{};
        for (const auto& [string, stored] : strings) {
            Edits edits(stored.body());
            line_ = editor_.line_of(string);
            if (read_text(stored.body(), line_, string != strings.back().first, context_, edits)) {
                subject_ = Subject::chat;
            }
            const StoredBody::Sizes sizes = stored.store(edits);
            for (std::size_t kind = 0; kind < totals.size(); ++kind) {
                totals[kind].from += stored.sizes()[kind];
                totals[kind].to += sizes[kind];
            }
            if (!edits.empty()) {
                editor_.change_scalar(string, stored.text(), edits);
            }
        }
        resizes.insert(resizes.end(), totals.begin(), totals.end());
    }

    // `element` is the element of an array that the object is, or is wrapped in.
    bool on_object(Value object, Value element, bool errors_count) {
        if (!object.is_object()) {
            return false;
        }
        if (!errors_count && !last_chunk_) {
            outline_.read(object);
            if (const chat::Body body(object, outline_); !body.is_request() && !body.has_reply()) {
                return false;
            }
        }
        line_ = editor_.line_of(object);
        const framing::Handled handled =
            context_.sink.on_frame({Frame::Kind::document,
                                    line_,
                                    element ? Framing::record : Framing::alone,
                                    {},
                                    {object}},
                                   structure_);
        add_chunk(handled.added_chunk);
        subject_ = handled.is_request ? Subject::chat : subject_;
        if (handled.is_chat) {
            last_chunk_ = object;
            last_element_ = element;
        }
        return handled.is_chat;
    }

    void end_objects() {
        add_chunk(context_.sink.on_frame({Frame::Kind::end, line_}, structure_).added_chunk);
        if (!structure_.empty() && !editor_.change_structure(structure_)) {
            report("a body was left as it is: it is stored as YAML structure, not as a string");
        }
        structure_.clear();
        last_chunk_ = last_element_ = {};
    }

    // The chunk goes after the last one, in the same wrapper.
    void add_chunk(std::string_view chunk) {
        if (chunk.empty()) {
            return;
        }
        if (!last_element_) {
            structure_.replace(start_point(text_), chunk, "\n"); // It ends the lines before this.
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

    const Context& context_;
    CassetteEditor& editor_;
    std::string_view text_;
    Edits structure_;       // These are the edits of the objects since the last end_objects().
    std::size_t allowance_; // The document's bodies may still unpack to this many bytes.
    bool is_embedded_;      // A cassette inside a cassette is not searched for texts.
    std::uint64_t line_;
    chat::Outline outline_;
    Value last_chunk_;
    Value last_element_;
    Value exchange_;
    Subject subject_ = Subject::unknown;
};

void search_yaml(const Frame& frame, const Context& context, Edits& edits) {
    const auto report = [&](std::size_t line, std::string_view message) {
        static_cast<void>(context.sink.on_frame(
            {Frame::Kind::invalid, frame.line + line, Framing::event, message}, edits));
    };
    const YamlAsJson as_json(frame.text);
    if (!as_json.problem.empty()) {
        report(as_json.problem_line, "invalid YAML passed unchanged: " + as_json.problem);
        return;
    }
    const std::string_view text = as_json.json.view();
    json::Document document;
    if (text.size() > json::max_text_size || json::Parser().parse(text, document)) {
        throw std::bad_alloc(); // The text is valid, so only its size can stop the parser.
    }
    YamlEditor editor(frame.text, as_json, frame.line);
    Search search(context, text, editor, frame);
    search.search_owners(document.root(), {});
    for (const std::size_t line :
         context.settings.has_mode() ? as_json.aliased_bodies : std::vector<std::size_t>()) {
        report(line, "a body was left as it is: it is an alias of a value outside any body");
    }
    if (const std::optional<Edits> checked = editor.checked_edits()) {
        edits.merge(*checked, frame.text);
    } else {
        search.report("the cassette was left as it is: its new text would not read back as meant");
    }
}

} // namespace

[[gnu::noinline]] void search(const Frame& frame, const Context& context, Edits& edits) {
    const Value root = frame.document.root;
    if (frame.kind == Frame::Kind::yaml) {
        search_yaml(frame, context, edits);
    } else if (frame.is_record && root && (root.is_array() || !frame.is_embedded)) {
        JsonEditor editor(frame.text, frame.line, edits);
        Search search(context, frame.text, editor, frame);
        root.is_array() ? search.search_array(root) : search.search_owners(root, {});
    }
}

} // namespace ra::embedded
