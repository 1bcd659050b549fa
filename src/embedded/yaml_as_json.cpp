#include "embedded/yaml_as_json.hpp"

#include "chat/outline.hpp"
#include "json/parser.hpp"
#include "json/scalars.hpp"
#include "json/strings.hpp"

#include <yaml.h>

#include <memory>
#include <new>
#include <set>

namespace ra::embedded {
namespace {

YamlStyle style_of(yaml_scalar_style_t style) {
    switch (style) {
    case YAML_SINGLE_QUOTED_SCALAR_STYLE:
        return YamlStyle::single_quoted;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE:
        return YamlStyle::double_quoted;
    case YAML_LITERAL_SCALAR_STYLE:
        return YamlStyle::literal;
    case YAML_FOLDED_SCALAR_STYLE:
        return YamlStyle::folded;
    default:
        return YamlStyle::plain;
    }
}

// Writes libyaml's events as JSON. A key that is no scalar becomes the value of a key "".
class Converter {
public:
    explicit Converter(YamlAsJson& as_json) : out_(as_json) {}

    std::size_t depth() const { return levels_.size(); }

    void take(const yaml_event_t& event) {
        switch (event.type) {
        case YAML_STREAM_START_EVENT:
            out_.json.append("[");
            levels_.push_back({});
            break;
        case YAML_SEQUENCE_START_EVENT:
        case YAML_MAPPING_START_EVENT:
            start_value();
            levels_.push_back(
                {event.type == YAML_MAPPING_START_EVENT, in_body(),
                 name_of(event.type == YAML_MAPPING_START_EVENT ? event.data.mapping_start.anchor
                                                                : event.data.sequence_start.anchor),
                 out_.json.size()});
            out_.json.append(levels_.back().mapping ? "{" : "[");
            break;
        case YAML_STREAM_END_EVENT:
        case YAML_SEQUENCE_END_EVENT:
        case YAML_MAPPING_END_EVENT:
            out_.json.append(levels_.back().mapping ? "}" : "]");
            note_anchor(levels_.back().anchor, out_.json.view().substr(levels_.back().begin));
            levels_.pop_back();
            break;
        case YAML_ALIAS_EVENT:
            start_value();
            out_.json.append("null");
            if (in_body() && stray_anchors_.contains(name_of(event.data.alias.anchor))) {
                out_.aliased_bodies.push_back(event.start_mark.line);
            }
            break;
        case YAML_SCALAR_EVENT:
            take_scalar(event);
            break;
        default:
            break;
        }
    }

private:
    struct Level {
        bool mapping = false;
        bool in_body = false;
        std::string anchor{};
        std::size_t begin = 0; // in the JSON
        bool at_body = false;  // its last key was "body"
        std::size_t items = 0;
        bool has_key = false;
    };

    bool in_body() const { return levels_.back().in_body || levels_.back().at_body; }

    static std::string name_of(const yaml_char_t* anchor) {
        return anchor != nullptr ? reinterpret_cast<const char*>(anchor) : "";
    }

    void note_anchor(const std::string& anchor, std::string_view text) {
        if (!anchor.empty() && !in_body() && chat::hints_at_chat(text)) {
            stray_anchors_.insert(anchor);
        }
    }

    void start_value() {
        Level& level = levels_.back();
        if (!level.has_key) {
            out_.json.append(level.items > 0 ? "," : "", level.mapping ? "\"\":" : "");
        }
        level.has_key = false;
        ++level.items;
    }

    void take_scalar(const yaml_event_t& event) {
        const auto& scalar = event.data.scalar;
        const Buffer text({reinterpret_cast<const char*>(scalar.value), scalar.length});
        if (Level& level = levels_.back(); level.mapping && level.items % 2 == 0) {
            out_.json.append(level.items++ > 0 ? "," : "", json::quoted(text.view()), ":");
            level.has_key = true;
            level.at_body = text.view() == "body";
            return;
        }
        start_value();
        note_anchor(name_of(scalar.anchor), text.view());
        out_.scalars.push_back({out_.json.size(), event.start_mark.index, event.end_mark.index,
                                event.start_mark.line, event.start_mark.column,
                                style_of(scalar.style)});
        const bool untyped = scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr;
        if (untyped && (text.empty() || text.view() == "~")) {
            out_.json.append("null");
        } else if (untyped && json::is_scalar(text.view())) {
            out_.json.append(text.view());
        } else {
            out_.json.append("\"", json::escaped(text.view()), "\"");
        }
    }

    YamlAsJson& out_;
    std::vector<Level> levels_;
    std::set<std::string> stray_anchors_; // of what may be chat traffic outside any body
};

} // namespace

YamlAsJson::YamlAsJson(std::string_view yaml) {
    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> guard(&parser,
                                                                              yaml_parser_delete);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(yaml.data()),
                                 yaml.size());
    yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
    Converter converter(*this);
    do {
        yaml_event_t event;
        if (yaml_parser_parse(&parser, &event) == 0) {
            problem = parser.error != YAML_MEMORY_ERROR ? parser.problem : throw std::bad_alloc();
            problem_line = parser.error == YAML_READER_ERROR
                               ? count_line_ends(yaml.substr(0, parser.problem_offset))
                               : parser.problem_mark.line;
            return;
        }
        const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> owner(&event,
                                                                                yaml_event_delete);
        converter.take(event);
        if (converter.depth() > json::max_depth) {
            problem = json::too_deep;
            problem_line = event.start_mark.line;
            return;
        }
    } while (converter.depth() > 0);
    json.seal();
}

} // namespace ra::embedded
