#pragma once

#include "base/edits.hpp"
#include "base/interface.hpp"
#include "json/document.hpp"

#include <cstdint>

namespace ra::embedded {

// The file behind a cassette's values. It is abstract because YAML is searched as the JSON that it
// stands for, but has to be changed in its own bytes.
class CassetteEditor : public Interface {
public:
    virtual std::uint64_t line_of(json::Value value) = 0;
    // Takes edits of a scalar's unescaped text.
    virtual void change_scalar(json::Value scalar, std::string_view text, const Edits& edits) = 0;
    // Takes edits of the document's text. It is called once, last.
    virtual void change_structure(const Edits& edits) = 0;
    // If a value is an alias, this is the text that it stands for.
    virtual std::string_view alias_target(json::Value /*value*/) const { return {}; }
};

class JsonEditor final : public CassetteEditor {
public:
    JsonEditor(std::string_view text, std::uint64_t line, Edits& edits)
        : text_(text), lines_(text.data(), line), edits_(edits) {}

    std::uint64_t line_of(json::Value value) override { return lines_.line_at(value.begins_at()); }
    void change_scalar(json::Value scalar, std::string_view text, const Edits& edits) override;
    void change_structure(const Edits& edits) override { edits_.merge(edits, text_); }

private:
    std::string_view text_;
    LineCounter lines_;
    Edits& edits_;
};

} // namespace ra::embedded
