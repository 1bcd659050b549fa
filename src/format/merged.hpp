#pragma once

#include "json/document.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ra::format {

// A JSON object that is put together from the pieces of a stream. Keys and texts stay escaped.
class Merged {
public:
    // The last value that is not empty counts.
    void set(std::string_view key, json::Value value);
    void set(json::Value member) { set(member.key(), member); }
    // Strings are concatenated, and arrays too. Any other value is set.
    void add(std::string_view key, json::Value value);
    void add(json::Value member) { add(member.key(), member); }
    void append(std::string_view key, std::string_view text);
    void put_json(std::string_view key, std::string_view json);
    Merged& child(std::string_view key);

    std::string_view text_of(std::string_view key) const;
    std::string json() const;

private:
    enum class Kind : std::uint8_t { none, json, text, elements, object };
    struct Member {
        std::string key;
        Kind kind = Kind::none;
        std::string value{};
        std::vector<Merged> object{}; // It has one at most. Unlike a pointer, it can be copied.

        std::string& as(Kind wanted);
        void write(std::string& out) const;
    };

    Member& member(std::string_view key);
    const Member* find(std::string_view key) const;

    std::vector<Member> members_;
    std::map<std::string, std::size_t, std::less<>> places_; // Later members are found here.
    std::size_t next_ = 0; // Pieces tend to repeat the order of their keys, so this is tried first.
};

// Adds an element to a list that has no brackets yet.
inline void add_element(std::string& list, std::string_view element) {
    list.append(list.empty() ? "" : ",").append(element);
}

} // namespace ra::format
