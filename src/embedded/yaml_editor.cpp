#include "embedded/yaml_editor.hpp"

#include "embedded/yaml_scalar.hpp"

#include <algorithm>

namespace ra::embedded {

// The value's own scalar, or the first one after its start.
const YamlAsJson::Scalar* YamlEditor::scalar_at(json::Value value) const {
    const auto offset = static_cast<std::size_t>(value.begins_at() - as_json_.json.begin());
    const auto found =
        std::ranges::lower_bound(as_json_.scalars, offset, {}, &YamlAsJson::Scalar::json_offset);
    return found != as_json_.scalars.end() ? &*found : nullptr;
}

std::uint64_t YamlEditor::line_of(json::Value value) {
    const YamlAsJson::Scalar* const scalar = scalar_at(value);
    return first_line_ + (scalar != nullptr ? scalar->line : 0);
}

void YamlEditor::change_scalar(json::Value scalar, std::string_view text, const Edits& edits) {
    Change& change = changes_[scalar_at(scalar)];
    change.text = text;
    change.edits.rebase(change.text);
    change.edits.merge(edits, change.text);
    expected_.replace(scalar.bare(), json::escaped(edits.applied(text)));
}

std::optional<Edits> YamlEditor::checked_edits() const {
    if (changes_.empty()) {
        return Edits();
    }
    const std::string expected = expected_.applied(as_json_.json.view());
    for (const bool keep_styles : {true, false}) {
        Edits edits = edits_of_yaml(keep_styles);
        const YamlAsJson result(edits.applied(yaml_));
        if (result.problem.empty() && result.json.view() == expected) {
            return edits;
        }
    }
    return std::nullopt;
}

Edits YamlEditor::edits_of_yaml(bool keep_styles) const {
    // libyaml's marks count characters.
    std::size_t characters = 0;
    const char* at = yaml_.data();
    const auto place_of = [&](std::size_t mark) {
        for (; characters < mark && at != end_of(yaml_); ++characters) {
            at += first_utf8(between(at, end_of(yaml_))).size;
        }
        return at;
    };
    std::string_view rest = yaml_;
    const std::string_view first_line = pop_line(rest);
    const std::string_view line_end =
        end_of(first_line) == rest.data() ? "\n" : between(end_of(first_line), rest.data());

    Edits edits(yaml_);
    for (const auto& [place, change] : changes_) {
        const char* const begin = place_of(place->begin);
        const YamlScalar scalar{between(begin, place_of(place->end)), place->style, place->column,
                                line_end};
        // A length is digits, which every style holds, and in quotes it would stop being a number.
        const auto kept = keep_styles || parse_count(change.text)
                              ? spliced(scalar, change.text, change.edits)
                              : std::nullopt;
        edits.replace(scalar.raw,
                      kept ? *kept : requoted(scalar, change.edits.applied(change.text)));
    }
    return edits;
}

} // namespace ra::embedded
