#include "filter/any_form.hpp"

#include "filter/http_form.hpp"
#include "filter/json_form.hpp"
#include "filter/sse_form.hpp"
#include "filter/yaml_form.hpp"

namespace ra::filter {
namespace {

using framing::Syntax;

constexpr std::size_t start_size = 1024;

} // namespace

AnyForm::AnyForm(const Context& context, Hints hints)
    : context_(context), hints_(hints), syntax_(hints.resumes) {
    make_form();
}

std::size_t AnyForm::consume(const framing::Window& window, Edits& edits) {
    const std::size_t lead = syntax_ == Syntax::undecided ? skip_lead(window) : 0;
    const framing::Window rest{window.bytes.substr(lead), window.at_end};
    if (syntax_ == Syntax::undecided && past_bom_) {
        choose_form(rest);
    }
    if (syntax_ == Syntax::undecided) {
        return lead;
    }
    const std::size_t finished = form_ ? form_->consume(rest, edits) : rest.bytes.size();
    note_start(rest.bytes, finished);
    return lead + finished;
}

std::size_t AnyForm::skip_lead(const framing::Window& window) {
    std::string_view text = window.bytes;
    if (!past_bom_) {
        if (text.size() < byte_order_mark.size() && byte_order_mark.starts_with(text) &&
            !window.at_end) {
            return 0;
        }
        past_bom_ = true;
        text = without_bom(text);
    }
    // YAML's first line keeps its indentation.
    std::size_t kept = 0;
    for (; !text.empty() && is_space(text.front()); text.remove_prefix(1)) {
        context_.first_line +=
            text.front() == '\r' || (text.front() == '\n' && !after_cr_) ? 1U : 0U;
        after_cr_ = text.front() == '\r';
        kept = hints_.named_yaml && text.front() == ' ' && kept < start_size ? kept + 1 : 0;
    }
    return window.offset_of(text.data()) - (text.empty() && window.at_end ? 0 : kept);
}

void AnyForm::choose_form(const framing::Window& window) {
    context_.at_line(context_.first_line);
    const std::string_view text = trim_front(window.bytes);
    if (text.empty()) {
        if (window.at_end && !hints_.http_body && !hints_.may_be_empty && !hints_.named_yaml) {
            context_.report_empty();
        }
        return;
    }
    syntax_ = framing::sniff({text, window.at_end});
    if (hints_.named_yaml && syntax_ != Syntax::undecided && !framing::is_packed_or_wide(text) &&
        text[0] != '{') {
        syntax_ = Syntax::yaml;
    }
    if (syntax_ == Syntax::yaml && context_.pipeline.expects_chat) {
        syntax_ = Syntax::unknown;
    }
    if (hints_.http_body && (syntax_ == Syntax::http || syntax_ == Syntax::yaml)) {
        syntax_ = Syntax::unknown;
    }
    if (syntax_ == Syntax::unknown && context_.pipeline.http_status == 0 &&
        (!context_.pipeline.expects_chat || framing::is_packed_or_wide(text))) {
        context_.report(chat::Verdict::malformed, framing::describe_unknown(text));
    }
    make_form();
}

void AnyForm::make_form() {
    if (syntax_ == Syntax::sse) {
        form_ = std::make_unique<SseForm>(context_);
    } else if (syntax_ == Syntax::json) {
        form_ = std::make_unique<JsonForm>(context_);
    } else if (syntax_ == Syntax::http) {
        form_ = std::make_unique<HttpForm>(context_);
    } else if (syntax_ == Syntax::yaml) {
        form_ = std::make_unique<YamlForm>(context_);
    }
}

void AnyForm::note_start(std::string_view bytes, std::size_t finished) {
    if (start_.size() < start_size) {
        start_.resize(start_finished_);
        start_ += bytes.substr(0, start_size - start_finished_);
        start_finished_ += finished;
    }
}

std::string AnyForm::heartbeat() const { return form_ ? form_->heartbeat() : ""; }

embedded::Search cassette_search(const Context& context) {
    using embedded::Contents;
    const auto probe = [context](std::string_view text) {
        if (context.embedded()) {
            return Contents::other; // a cassette in a cassette is not searched
        }
        const chat::Settings no_mode;
        chat::Pipeline trial(no_mode);
        AnyForm form({no_mode, trial, *context.body_scanner, nullptr}, {});
        Edits unused(text);
        form.consume({text, true}, unused);
        const chat::Progress& found = trial.progress();
        const bool is_error =
            found.has_json_error || (found.errors > 0 && form.syntax() == Syntax::json);
        return found.has_messages ? Contents::chat
               : is_error         ? Contents::json_error
                                  : Contents::other;
    };
    const auto rewrite = [context](std::string_view body, bool continues, Edits& edits) {
        AnyForm(context.for_body(body, continues), {}).consume({body, true}, edits);
    };
    return {context.pipeline, context.settings, probe, rewrite};
}

} // namespace ra::filter
