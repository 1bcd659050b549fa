#include "embedded/cassette_editor.hpp"

namespace ra::embedded {

// Each edit is moved to its place among the escapes, so that all others keep their spelling.
void JsonEditor::change_scalar(json::Value scalar, std::string_view /*text*/, const Edits& edits) {
    std::string_view rest = scalar.bare();
    std::size_t offset = 0; // `rest` starts here in the unescaped text.
    const auto place_of = [&](std::size_t wanted) {
        while (offset < wanted) {
            const std::size_t plain = json::before_escape(rest.substr(0, wanted - offset)).size();
            const Character escape = plain > 0 ? Character{} : json::first_character(rest);
            offset += plain > 0 ? plain : to_utf8(escape.code).size();
            rest.remove_prefix(plain + escape.size);
        }
        return rest.data();
    };
    for (const Edits::Edit& edit : edits) {
        const char* const begin = place_of(edit.offset);
        const char* const end = place_of(edit.offset + edit.length);
        edits_.replace(between(begin, end), json::escaped(edits.text_of(edit)));
    }
}

} // namespace ra::embedded
