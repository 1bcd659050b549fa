#include "framing/auto_framer.hpp"

#include "framing/http_framer.hpp"
#include "framing/records.hpp"
#include "framing/sse.hpp"

namespace ra::framing {
namespace {

using Kind = Frame::Kind;

constexpr std::size_t start_size = 1024; // The title of an error page lies within this.

} // namespace

AutoFramer::AutoFramer(const Context& context, Hints hints)
    : context_(context), hints_(hints), syntax_(hints.resumes) {
    make_framer();
}

std::size_t AutoFramer::read(const Window& window, Edits& edits) {
    const std::size_t lead = syntax_ == Syntax::undecided ? skip_lead(window) : 0;
    const Window rest{window.bytes.substr(lead), window.at_end};
    if (syntax_ == Syntax::undecided && past_bom_) {
        choose_framer(rest);
    }
    if (syntax_ == Syntax::undecided) {
        if (window.at_end && !hints_.http_body && !hints_.may_be_empty && !hints_.named_yaml) {
            static_cast<void>(context_.sink.on_frame({Kind::empty, line()}, edits));
        }
        return lead;
    }
    if (start_.size() < start_size) {
        start_.resize(start_finished_);
        start_ += rest.bytes.substr(0, start_size - start_finished_);
    }
    const std::size_t finished = framer_ ? framer_->read(rest, edits) : read_unframed(rest, edits);
    start_finished_ += finished;
    return lead + finished;
}

// YAML is held until it is whole. An unknown form passes, and is reported once its start is there.
std::size_t AutoFramer::read_unframed(const Window& window, Edits& edits) {
    const auto emit = [&](Kind kind, std::string_view text) {
        passing_ = true;
        static_cast<void>(context_.sink.on_frame({kind, line(), Framing::event, text}, edits));
    };
    if (passing_) {
        return window.bytes.size();
    }
    if (syntax_ == Syntax::unknown) {
        if (window.at_end || start_.size() == start_size) {
            emit(Kind::unknown, start_);
        }
    } else if (window.bytes.size() > context_.max_size) {
        emit(Kind::invalid, describe_oversized("a cassette", context_.max_size));
    } else if (window.at_end) {
        emit(Kind::yaml, window.bytes);
    }
    return passing_ || syntax_ == Syntax::unknown ? window.bytes.size() : 0;
}

std::size_t AutoFramer::skip_lead(const Window& window) {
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
        context_.indent = is_line_break(text.front()) ? 0 : context_.indent + 1;
        kept = hints_.named_yaml && text.front() == ' ' && kept < start_size ? kept + 1 : 0;
    }
    return window.offset_of(text.data()) - (text.empty() && window.at_end ? 0 : kept);
}

void AutoFramer::choose_framer(const Window& window) {
    const std::string_view text = trim_front(window.bytes);
    syntax_ = text.empty() ? Syntax::undecided : sniff({text, window.at_end});
    if (hints_.named_yaml && syntax_ != Syntax::undecided && !is_packed_or_wide(text) &&
        text[0] != '{') {
        syntax_ = Syntax::yaml;
    }
    if (hints_.http_body && (syntax_ == Syntax::http || syntax_ == Syntax::yaml)) {
        syntax_ = Syntax::unknown;
    }
    make_framer();
}

void AutoFramer::make_framer() {
    if (syntax_ == Syntax::sse) {
        framer_ = std::make_unique<SseFramer>(context_);
    } else if (syntax_ == Syntax::json) {
        framer_ = std::make_unique<RecordFramer>(context_);
    } else if (syntax_ == Syntax::http) {
        framer_ = std::make_unique<HttpFramer>(context_);
    }
}

std::optional<std::string> AutoFramer::heartbeat() const {
    if (syntax_ == Syntax::undecided) {
        return std::nullopt;
    }
    return framer_ ? framer_->heartbeat() : "";
}

} // namespace ra::framing
