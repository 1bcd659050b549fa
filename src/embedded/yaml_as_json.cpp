#include "embedded/yaml_as_json.hpp"

#include "json/parser.hpp"
#include "json/scalars.hpp"
#include "json/strings.hpp"

#include <yaml.h>

#include <map>
#include <memory>
#include <new>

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
    Converter(YamlAsJson& as_json, std::string_view yaml)
        : out_(as_json), yaml_(yaml), at_(yaml.data()) {}

    std::size_t depth() const { return levels_.size(); }

    void on_event(const yaml_event_t& event) {
        switch (event.type) {
        case YAML_STREAM_START_EVENT:
            open(event, false, false, nullptr);
            break;
        case YAML_SEQUENCE_START_EVENT:
            open(event, false, event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE,
                 event.data.sequence_start.anchor);
            break;
        case YAML_MAPPING_START_EVENT:
            open(event, true, event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE,
                 event.data.mapping_start.anchor);
            break;
        case YAML_STREAM_END_EVENT:
        case YAML_SEQUENCE_END_EVENT:
        case YAML_MAPPING_END_EVENT:
            close(event);
            break;
        case YAML_ALIAS_EVENT:
            add_node(event, YamlStyle::alias, nullptr).anchor =
                anchors_[reinterpret_cast<const char*>(event.data.alias.anchor)];
            out_.json.append("null");
            break;
        case YAML_SCALAR_EVENT:
            on_scalar(event);
            break;
        default:
            break;
        }
    }

private:
    struct Level {
        std::size_t node;
        bool mapping;
        std::size_t items = 0;
        std::optional<std::string_view> key{};
        std::size_t key_column = 0;
    };

    // libyaml's marks count characters, and seldom go back.
    const char* place_of(const yaml_mark_t& mark) {
        while (characters_ < mark.index && at_ != end_of(yaml_)) {
            const std::string_view rest = between(at_, end_of(yaml_));
            const bool skips = std::min(mark.index - characters_, rest.size()) >= sizeof(Block) &&
                               lane_bits(load_block(at_)) == 0;
            at_ += skips                                     ? sizeof(Block)
                   : static_cast<unsigned char>(*at_) < 0x80 ? 1
                                                             : first_utf8(rest).size;
            characters_ += skips ? sizeof(Block) : 1;
        }
        for (; characters_ > mark.index; characters_ -= is_utf8_tail(*at_) ? 0U : 1U) {
            --at_;
        }
        return at_;
    }
    std::string_view raw_of(const yaml_event_t& event) {
        const char* const begin = place_of(event.start_mark);
        return between(begin, place_of(event.end_mark));
    }

    YamlAsJson::Node& add_node(const yaml_event_t& event, YamlStyle style,
                               const yaml_char_t* anchor) {
        Level root{};
        Level& level = levels_.empty() ? root : levels_.back();
        if (!level.key) {
            out_.json.append(level.items > 0 ? "," : "", level.mapping ? "\"\":" : "");
        }
        ++level.items;
        if (anchor != nullptr) {
            anchors_[reinterpret_cast<const char*>(anchor)] = out_.nodes.size();
        }
        const auto narrow = [](std::size_t number) { return static_cast<std::uint32_t>(number); };
        out_.nodes.push_back({out_.json.size(), raw_of(event),
                              std::exchange(level.key, {}).value_or(""),
                              narrow(event.start_mark.line), narrow(event.start_mark.column),
                              narrow(level.key_column), style, out_.json.size() + 1});
        last_end_ = end_of(out_.nodes.back().raw);
        return out_.nodes.back();
    }

    void open(const yaml_event_t& event, bool mapping, bool flow, const yaml_char_t* anchor) {
        add_node(event, flow ? YamlStyle::flow : YamlStyle::block, anchor);
        levels_.push_back({out_.nodes.size() - 1, mapping});
        out_.json.append(mapping ? "{" : "[");
    }

    // The end mark of a block lies at whatever follows it, so its last value's end is taken.
    void close(const yaml_event_t& event) {
        YamlAsJson::Node& node = out_.nodes[levels_.back().node];
        out_.json.append(levels_.back().mapping ? "}" : "]");
        last_end_ = node.style == YamlStyle::flow ? place_of(event.end_mark) : last_end_;
        node.raw = between(node.raw.data(), last_end_);
        node.json_end = out_.json.size();
        levels_.pop_back();
    }

    void on_scalar(const yaml_event_t& event) {
        const auto& scalar = event.data.scalar;
        const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
        if (Level& level = levels_.back(); level.mapping && level.items % 2 == 0) {
            out_.json.append(level.items++ > 0 ? "," : "");
            add_string(text);
            out_.json.append(":");
            level.key = raw_of(event);
            level.key_column = event.start_mark.column;
            return;
        }
        add_node(event, style_of(scalar.style), scalar.anchor);
        const bool untyped = scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr;
        if (untyped && (text.empty() || text == "~")) {
            out_.json.append("null");
        } else if (untyped && json::bare_scalar_end(text.data(), end_of(text)) == end_of(text)) {
            out_.json.append(text);
        } else {
            add_string(text);
        }
    }

    void add_string(std::string_view text) {
        out_.json.append("\"");
        json::append_escaped(out_.json, text);
        out_.json.append("\"");
    }

    YamlAsJson& out_;
    std::string_view yaml_;
    const char* at_;
    std::size_t characters_ = 0; // `at_` is this far into the text.
    const char* last_end_ = nullptr;
    std::vector<Level> levels_;
    std::map<std::string, std::size_t> anchors_;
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
    Converter converter(*this, yaml);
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
        converter.on_event(event);
        if (converter.depth() > json::max_depth) {
            problem = json::too_deep;
            problem_line = event.start_mark.line;
            return;
        }
    } while (converter.depth() > 0);
    json.seal();
}

} // namespace ra::embedded
