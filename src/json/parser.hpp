#pragma once

#include "base/buffer.hpp"
#include "json/document.hpp"

#include <memory>
#include <string_view>

namespace ra::json {

// Why a text is not valid, and near which byte. No cause means that it is valid.
struct ParseError {
    const char* cause = nullptr;
    const char* at = nullptr;

    explicit operator bool() const { return cause != nullptr; }
};

// The two causes that are limits of ours and no fault of the text.
extern const char* const too_deep;
extern const char* const out_of_memory;

// The one parser: checks all of a text against RFC 8259, and notes where its values are.
class Parser {
public:
    Parser();
    ~Parser();
    Parser(const Parser&) = delete;
    Parser& operator=(const Parser&) = delete;

    // The text is padded, has no whitespace around it, and is less than 4 GiB long.
    ParseError parse(std::string_view text, Document& document);

private:
    ParseError try_parse(std::string_view text, Document& document);

    struct Indexer;
    std::unique_ptr<Indexer> indexer_;
};

// A copy of a text, without any BOM and whitespace around it, and its values.
class OwnedDocument {
public:
    explicit OwnedDocument(std::string_view text);

    std::string_view text() const { return text_.view(); }
    // This is absent unless the text is a valid object or array.
    Value root() const { return valid_ ? document_.root() : Value(); }

private:
    Buffer text_;
    Document document_;
    bool valid_;
};

// A valid text without the whitespace between its tokens.
std::string minified(std::string_view text);

} // namespace ra::json
