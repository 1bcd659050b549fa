#pragma once

#include "chat/pipeline.hpp"
#include "embedded/cassette_editor.hpp"
#include "embedded/stored_body.hpp"

#include <functional>
#include <vector>

namespace ra::embedded {

// Makes the edits of a body that is kept as text. If it `continues`, its stream does not end with
// it.
using TextRewriter = std::function<void(std::string_view body, bool continues, Edits& edits)>;

// What a text turns out to hold, if it is read as an input of its own.
enum class Contents : std::uint8_t { other, json_error, chat };
using TextProbe = std::function<Contents(std::string_view text)>;

// Finds the chat traffic inside a document that is none itself: the elements of a top-level array,
// and all at or below a body's key. Each goes through the pipeline, and the changes to the store.
class Search {
public:
    Search(chat::Pipeline& pipeline, const chat::Settings& settings, TextProbe probe,
           TextRewriter rewrite_text)
        : pipeline_(pipeline), settings_(settings), probe_(std::move(probe)),
          rewrite_text_(std::move(rewrite_text)) {}

    void run(json::Value root, std::string_view text, CassetteEditor& store, bool array_of_bodies);

private:
    // What an exchange is about, by its URL or its request.
    enum class Subject : std::uint8_t { unknown, chat, other };
    struct Resize {
        std::uint64_t from;
        std::uint64_t to;
    };

    void find_owners(json::Value value, json::Value parent);
    void rewrite_body(json::Value body, json::Value owner, json::Value exchange,
                      std::vector<Resize>& resizes);
    void visit_body(json::Value value, json::Value element, std::vector<json::Value>& strings);
    void rewrite_strings(const std::vector<json::Value>& strings, json::Value owner,
                         json::Value exchange, bool beside_objects, std::vector<Resize>& resizes);
    Subject subject_of(json::Value exchange);
    bool has_lengths(json::Value owner);
    void correct_lengths(json::Value owner, const std::vector<Resize>& resizes);

    bool take_object(json::Value object, json::Value element);
    void end_objects();
    void place_added_chunk();

    chat::Pipeline& pipeline_;
    const chat::Settings& settings_;
    TextProbe probe_;
    TextRewriter rewrite_text_;
    bool errors_count_ = true; // in the body that is being read
    CassetteEditor* editor_ = nullptr;
    std::size_t allowance_ = 0; // what the document's bodies may still unpack to
    std::string_view text_;
    chat::Outline outline_;
    Edits structure_;          // of the objects taken since the last end_objects()
    json::Value last_chunk_;   // the last of them,
    json::Value last_element_; // and the array element that is it or wraps it

    // Answers that are kept, since one object may have very many bodies.
    json::Value measured_owner_;
    json::Value judged_exchange_;
    bool owner_has_lengths_ = false;
    Subject subject_ = Subject::unknown;
};

} // namespace ra::embedded
