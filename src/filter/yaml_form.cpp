#include "filter/yaml_form.hpp"

#include "cassette/yaml_store.hpp"
#include "filter/any_form.hpp"

namespace ra::filter {

std::size_t YamlForm::consume(const wire::Window& window, Edits& edits) {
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
    const cassette::YamlProjection projection(yaml);
    if (!projection.problem.empty()) {
        context_.at_line(context_.first_line + projection.problem_line);
        context_.report(chat::Outcome::malformed,
                        "invalid YAML passed unchanged: " + projection.problem);
        return;
    }
    const std::string_view text = projection.json.view();
    if (text.size() > json::max_text_size || context_.scanner.scan(text)) {
        throw std::bad_alloc(); // the text is valid, so only its size can stop the walk
    }
    cassette::YamlStore store(yaml, projection, context_.first_line);
    cassette_search(context_).run(context_.scanner.body().object(), text, store, false);
    for (const std::size_t line : projection.aliased_bodies) {
        if (context_.settings.change_anything()) {
            context_.at_line(context_.first_line + line);
            context_.report(chat::Outcome::malformed,
                            "a body was left as it is: it is an alias of a value outside any body");
        }
    }
    if (const std::optional<Edits> checked = store.checked_edits()) {
        edits.adopt(*checked, yaml);
    } else {
        context_.report(
            chat::Outcome::malformed,
            "the cassette was left as it is: its new text would not read back as meant");
    }
}

} // namespace ra::filter
