#include "format/merged.hpp"

#include "json/parser.hpp"

namespace ra::format {
namespace {

constexpr std::size_t few_members = 32;

} // namespace

void Merged::set(std::string_view key, json::Value value) {
    Member& found = member(key);
    if (found.kind != Kind::none && (value.is_empty() || value.raw() == "0")) {
        return;
    }
    const std::string_view spelling = value.bare();
    if (std::string& held = found.as(value.is_string() ? Kind::text : Kind::json);
        held != spelling) {
        held = spelling;
    }
}

void Merged::add(std::string_view key, json::Value value) {
    if (value.is_string()) {
        append(key, value.string());
    } else if (value.is_array()) {
        std::string& list = member(key).as(Kind::elements);
        if (const std::string_view raw = value.raw(); value.has_children()) {
            add_element(list, raw.substr(1, raw.size() - 2));
        }
    } else {
        set(key, value);
    }
}

void Merged::append(std::string_view key, std::string_view text) {
    member(key).as(Kind::text) += text;
}

void Merged::put_json(std::string_view key, std::string_view json) {
    member(key).as(Kind::json) = json;
}

Merged& Merged::child(std::string_view key) {
    Member& found = member(key);
    found.as(Kind::object);
    found.object.resize(1);
    return found.object.front();
}

std::string_view Merged::text_of(std::string_view key) const {
    const Member* const found = find(key);
    return found != nullptr && found->kind == Kind::text ? found->value : std::string_view();
}

std::string Merged::json() const {
    std::string out = "{";
    for (const Member& each : members_) {
        out.append(out.size() > 1 ? ",\"" : "\"").append(each.key).append("\":");
        each.write(out);
    }
    return out += '}';
}

Merged::Member& Merged::member(std::string_view key) {
    if (next_ < members_.size() && members_[next_].key == key) {
        return members_[next_++];
    }
    const Member* const found = find(key);
    next_ = found != nullptr ? static_cast<std::size_t>(found - members_.data()) : members_.size();
    if (found == nullptr) {
        if (members_.size() >= few_members) {
            places_.emplace(key, members_.size());
        }
        members_.reserve(4); // Most objects have no more.
        members_.push_back({std::string(key)});
    }
    return members_[next_++];
}

const Merged::Member* Merged::find(std::string_view key) const {
    for (std::size_t place = 0; place < std::min(members_.size(), few_members); ++place) {
        if (members_[place].key == key) {
            return &members_[place];
        }
    }
    const auto found = places_.find(key);
    return found != places_.end() ? &members_[found->second] : nullptr;
}

std::string& Merged::Member::as(Kind wanted) {
    if (std::exchange(kind, wanted) != wanted) {
        value.clear();
    }
    return value;
}

void Merged::Member::write(std::string& out) const {
    if (kind == Kind::text) {
        out.append("\"").append(value).append("\"");
    } else if (kind == Kind::object) {
        out += object.front().json();
    } else if (kind == Kind::elements) {
        out.append("[").append(json::minified(value)).append("]");
    } else {
        out += value.starts_with('{') || value.starts_with('[') ? json::minified(value) : value;
    }
}

} // namespace ra::format
