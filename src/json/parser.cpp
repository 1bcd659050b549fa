#include "json/parser.hpp"

#include "json/scalars.hpp"

#include <simdjson.h>

#include <array>

// simdjson's first stage finds a text's tokens, and checks its UTF-8 and that its strings are
// closed and hold no control character. The grammar is followed here, since neither of its front
// ends fits: the DOM refuses valid input (half a surrogate pair, 1e999), and On-Demand does not
// check what it skips. Made to visit everything, On-Demand took a third longer than this.

namespace ra::json {

static_assert(padding >= simdjson::SIMDJSON_PADDING);

const char* const too_deep = "nested deeper than the limit of 1024";
const char* const out_of_memory = "there is not enough memory to read it";

namespace {

constexpr const char* bad_structure = "a comma, colon, quote or bracket is missing or misplaced";
constexpr const char* bad_scalar = "a value is not a string, a number, true, false or null";

constexpr char closer_of(char opener) { return static_cast<char>(opener + 2); }
static_assert(closer_of('{') == '}' && closer_of('[') == ']');

// Steps through the offsets of a text's tokens, and writes a node for each value.
class TokenWalk {
public:
    TokenWalk(const char* text, const std::uint32_t* tokens, Node* nodes)
        : text_(text), token_(tokens), node_(nodes) {}

    Node* nodes_end() const { return node_; }
    const char* place() const { return text_ + *token_; }

    // Returns the cause if the tokens do not begin with a valid object or array.
    const char* run() {
        std::array<Node*, max_depth> open; // NOLINT(*-member-init): only `depth` are read
        std::size_t depth = 0;
        char closer = '\0';
        while (true) {
            const std::uint32_t start = *token_;
            if (closer == '}' && !(accept('"') && accept(':'))) {
                return bad_structure;
            }
            if (const char lead = *place(); lead != '{' && lead != '[') {
                if (!scalar(start, closer == ']')) {
                    return bad_scalar;
                }
            } else if (depth == max_depth) {
                return too_deep;
            } else {
                open[depth++] = node_;
                *node_++ = {start, *token_, *token_, 1};
                closer = closer_of(lead);
                if (++token_; *place() != closer) {
                    continue;
                }
            }
            while (!accept(',')) {
                if (!accept(closer)) {
                    return bad_structure;
                }
                Node* const container = open[--depth];
                container->span = static_cast<std::uint32_t>(node_ - container);
                if (depth == 0) {
                    return nullptr;
                }
                closer = closer_of(text_[open[depth - 1]->begin]);
            }
        }
    }

private:
    bool accept(char lead) {
        if (*place() != lead) {
            return false;
        }
        ++token_;
        return true;
    }

    [[gnu::always_inline]] bool scalar(std::uint32_t start, bool is_element) {
        const std::uint32_t begin = *token_;
        std::uint32_t end = token_[1];
        if (end == 0) {
            return false;
        }
        while (is_space(text_[end - 1])) {
            --end;
        }
        if (text_[begin] != '"') {
            if (bare_scalar_end(text_ + begin, text_ + end) != text_ + end) {
                return false;
            }
            if (is_element && is_digit(text_[end - 1]) &&
                std::exchange(run_end_, token_ + 2) == token_) {
                node_[-1].end = end;
                ++token_;
                return true;
            }
        }
        *node_++ = {start, begin, end, 1};
        ++token_;
        return true;
    }

    const char* text_;
    const std::uint32_t* token_;
    Node* node_;
    const std::uint32_t* run_end_ = nullptr; // A number at this token would join the last node.
};

// In a text that is otherwise valid, every backslash is in a string.
ParseError check_escapes(std::string_view text) {
    const char* checked = text.data();
    // Escapes come in clusters. memchr is quicker between those, and a mask of bits within one.
    for (std::size_t from = 0; (from = text.find('\\', from)) != std::string_view::npos;
         from += 64) {
        const char* const block = &text[from];
        for (std::uint64_t found = find_in_64(block, [](Block bytes) { return bytes == '\\'; });
             found != 0; found &= found - 1) {
            const char* const at = block + std::countr_zero(found);
            if (at >= checked && at < end_of(text) &&
                (checked = escape_end(at, end_of(text))) == nullptr) {
                return {"a string has an invalid escape", at};
            }
        }
    }
    return {};
}

const char* cause_of(simdjson::error_code error) {
    switch (error) {
    case simdjson::UTF8_ERROR:
        return "the text is not UTF-8";
    case simdjson::UNESCAPED_CHARS:
        return "a string has a raw control character";
    case simdjson::UNCLOSED_STRING:
        return "a string is not closed";
    default:
        return bad_structure;
    }
}

} // namespace

struct Parser::Indexer {
    std::unique_ptr<simdjson::internal::dom_parser_implementation> stage;
};

Parser::Parser() : indexer_(std::make_unique<Indexer>()) {}
Parser::~Parser() = default;

ParseError Parser::parse(std::string_view text, Document& document) {
    try {
        return try_parse(text, document);
    } catch (const std::bad_alloc&) {
        indexer_->stage.reset();
        return {out_of_memory, text.data()};
    }
}

[[gnu::flatten]] ParseError Parser::try_parse(std::string_view text, Document& document) {
    if (!text.starts_with('{') && !text.starts_with('[')) {
        return {"expected { or [", text.data()};
    }
    auto& stage = indexer_->stage;
    if (!stage || text.size() > stage->capacity()) {
        const std::size_t capacity =
            std::clamp<std::size_t>(text.size() + text.size() / 8, 4096, max_text_size);
        if (simdjson::get_active_implementation()->create_dom_parser_implementation(
                capacity, 1, stage) != simdjson::SUCCESS) {
            throw std::bad_alloc();
        }
    }
    const auto error = stage->stage1(reinterpret_cast<const std::uint8_t*>(text.data()),
                                     text.size(), simdjson::stage1_mode::regular);
    if (error != simdjson::SUCCESS) {
        return {cause_of(error), text.data()};
    }
    // The last token closes something, and only a comma or a closer may follow a closer. So a walk
    // that gets to the end stops at the token put there: the opener at offset 0.
    std::uint32_t* const tokens = stage->structural_indexes.get();
    const std::size_t count = stage->n_structural_indexes;
    if (const char last = text[tokens[count - 1]]; last != closer_of(text.front())) {
        return {bad_structure, &text[tokens[count - 1]]};
    }
    tokens[count] = 0;

    document.text = text;
    document.nodes.clear();
    TokenWalk walk(text.data(), tokens, document.nodes.prepare(count / 2 + max_depth));
    if (const char* const cause = walk.run()) {
        return {cause, walk.place() != text.data() ? walk.place() : end_of(text)};
    }
    if (walk.place() != text.data()) {
        return {"more follows the value", walk.place()};
    }
    document.nodes.resize(static_cast<std::size_t>(walk.nodes_end() - document.nodes.begin()));
    return check_escapes(text);
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

[[gnu::noinline]] OwnedDocument::OwnedDocument(std::string_view text)
    : text_(trim(without_bom(text))), valid_(!Parser().parse(text_.view(), document_)) {}

std::string minified(std::string_view text) {
    std::string result(text.size() + padding, '\0');
    std::size_t size = 0;
    if (simdjson::minify(text.data(), text.size(), result.data(), size) != simdjson::SUCCESS) {
        return std::string(text);
    }
    result.resize(size);
    return result;
}

} // namespace ra::json
