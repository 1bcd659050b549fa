#include "filter/yaml_form.hpp"

#include "embedded/yaml_editor.hpp"
#include "filter/any_form.hpp"

namespace ra::filter {

std::size_t YamlForm::consume(const framing::Window& window, Edits& edits) {
    if (!oversized_ && window.bytes.size() > context_.settings.max_size) {
        oversized_ = true;
        context_.report_oversized("a cassette");
    }
    if (!oversized_ && window.at_end) {
        rewrite(window.bytes, edits);
    }
    return oversized_ || window.at_end ? window.bytes.size() : 0;
}

void YamlForm::rewrite(std::string_view yaml, Edits& edits) {
    const embedded::YamlAsJson as_json(yaml);
    if (!as_json.problem.empty()) {
        context_.at_line(context_.first_line + as_json.problem_line);
        context_.report(chat::Verdict::malformed,
                        "invalid YAML passed unchanged: " + as_json.problem);
        return;
    }
    const std::string_view text = as_json.json.view();
    if (text.size() > json::max_text_size || context_.scanner.scan(text)) {
        throw std::bad_alloc(); // the text is valid, so only its size can stop the walk
    }
    embedded::YamlEditor store(yaml, as_json, context_.first_line);
    cassette_search(context_).run(context_.scanner.body().object(), text, store, false);
    for (const std::size_t line : as_json.aliased_bodies) {
        if (context_.settings.change_anything()) {
            context_.at_line(context_.first_line + line);
            context_.report(chat::Verdict::malformed,
                            "a body was left as it is: it is an alias of a value outside any body");
        }
    }
    if (const std::optional<Edits> checked = store.checked_edits()) {
        edits.merge(*checked, yaml);
    } else {
        context_.report(
            chat::Verdict::malformed,
            "the cassette was left as it is: its new text would not read back as meant");
    }
}

} // namespace ra::filter
