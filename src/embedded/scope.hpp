#pragma once

#include "embedded/cassette_editor.hpp"

#include <optional>
#include <vector>

namespace ra::embedded {

// What an exchange is about, as its URL or its request shows.
enum class Subject : std::uint8_t { unknown, chat, other_api, other };

// A body had one size, and has the other now.
struct Resize {
    std::uint64_t from;
    std::uint64_t to;
};

// A value with the containers around it, where recorders note URLs, encodings and lengths.
class Scope {
public:
    Scope(json::Value own, Scope* outer) : value(own), parent(outer) {}

    // Whether it is at or below a key that is called `body`, or is named after one.
    bool under_body() const;
    // Whether it stands where some recorder keeps a body.
    bool may_be_body() const;
    // Many things have an `error`. It is an upstream's only in the body of what may be chat.
    bool errors_count() const;
    // Polly.JS looks a recording up by a hash of its request.
    bool in_hashed_request() const;
    // The element of an array that it is or lies in.
    const Scope* element() const;

    Subject subject() const;
    // A chat request shows that its exchange is chat, whatever the URL.
    void note_request(bool is_request);
    // The Content-Encoding that is recorded nearby, or nothing.
    std::string_view encoding() const;

    // Corrects the lengths in this object that matched a body. If it has none, its parent may.
    void correct_lengths(CassetteEditor& editor);

    json::Value value;
    Scope* parent;
    std::vector<Resize> resizes;

private:
    template <class Test> const Scope* find(Test test, unsigned levels) const;

    unsigned levels_to_body() const;

    // These are kept, since one object may have very many bodies.
    mutable std::optional<unsigned> levels_to_body_;
    mutable std::optional<Subject> subject_;
    mutable std::optional<std::string_view> encoding_;
};

} // namespace ra::embedded
