#include "format/screen.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <cwchar>

namespace ra::format {
namespace {

constexpr std::size_t tab_width = 4;

// Too wide a guess only wraps early, but too narrow a one would leave a line that cannot be erased.
std::size_t width_of(char32_t code) {
    const int width = wcwidth(static_cast<wchar_t>(code));
    const bool makes_emoji = code == 0xFE0F;
    return width < 0 ? 2 : makes_emoji ? 1 : static_cast<std::size_t>(width);
}

std::size_t width_of(std::string_view text) {
    std::size_t width = 0;
    for (Character character{}; !text.empty(); text.remove_prefix(character.size)) {
        character = first_utf8(text);
        width += width_of(character.code);
    }
    return width;
}

} // namespace

void Screen::write(std::string_view raw) {
    const std::string safe = for_terminal(raw);
    std::string_view text = safe;
    if (text.empty()) {
        return;
    }
    mid_line_ = text.back() != '\n';
    if (!terminal_.shows_screen) {
        output_.write(text);
        return;
    }
    // The last column stays free, since terminals differ in what follows a write to it.
    const std::size_t columns = std::max<std::size_t>(terminal_.columns(), 8) - 1;
    for (Character character{}; !text.empty(); text.remove_prefix(character.size)) {
        character = first_utf8(text);
        const char32_t code = character.code;
        for (std::size_t count = code == '\t' ? tab_width : 1; count > 0; --count) {
            wrap(code == '\t' ? ' ' : code, columns);
        }
    }
    dirty_ = true;
}

void Screen::wrap(char32_t code, std::size_t columns) {
    const std::size_t width = code == '\n' ? 0 : width_of(code);
    if (code == '\n' || line_width_ + width > columns) {
        const std::size_t space = is_space(code) ? std::string::npos : line_.rfind(' ');
        commit(std::string_view(line_).substr(0, space));
        line_.erase(0, space == std::string::npos ? space : space + 1);
        line_width_ = width_of(line_);
        if (is_space(code)) {
            return;
        }
    }
    line_ += to_utf8(code);
    line_width_ += width;
}

void Screen::end_line() {
    if (mid_line_) {
        write("\n");
    }
}

void Screen::note(std::string_view text) {
    end_line();
    write(text);
    end_line();
}

void Screen::show(std::string_view status) {
    if (terminal_.shows_screen && (dirty_ || status != status_)) {
        erase();
        if (!line_.empty()) {
            commit(line_);
            line_drawn_ = true;
        }
        status_ = status;
        const bool color = terminal_.color && !status.empty();
        output_.write(color ? "\x1b[36m" : "",
                      status.substr(0, std::max<std::size_t>(terminal_.columns(), 8) - 1),
                      color ? "\x1b[0m" : "");
        dirty_ = false;
    }
    if (terminal_.shows_screen) {
        flush();
    }
}

void Screen::keep_status(std::string_view status) {
    show(status);
    status_.clear();
    output_.write("\n");
}

void Screen::commit(std::string_view line) {
    erase();
    const bool dim = terminal_.color && !line.empty();
    output_.write(dim ? "\x1b[2m" : "", line, dim ? "\x1b[0m\n" : "\n");
}

void Screen::erase() {
    if (line_drawn_ || !status_.empty()) {
        output_.write(line_drawn_ ? "\r\x1b[A\x1b[J" : "\r\x1b[K");
    }
    line_drawn_ = false;
    status_.clear();
}

} // namespace ra::format
