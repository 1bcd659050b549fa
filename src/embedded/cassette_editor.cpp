#include "embedded/cassette_editor.hpp"

namespace ra::embedded {

// Each edit is moved to its place among the escapes, so that all others keep their spelling.
void JsonEditor::change_scalar(json::Value scalar, std::string_view /*text*/, const Edits& edits) {
    std::string_view rest = scalar.bare();
    std::size_t offset = 0; // `rest` starts here in the unescaped text.
    const auto place_of = [&](std::size_t wanted) {
        while (offset < wanted) {
            // Only \u can stand for more than one byte.
            const bool is_escape = rest.front() == '\\';
            if (is_escape && rest[1] == 'u') {
                const auto [code, size] = json::read_escape(rest);
                offset += to_utf8(code).size();
                rest.remove_prefix(size);
            } else {
                ++offset;
                rest.remove_prefix(is_escape ? 2 : 1);
            }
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
