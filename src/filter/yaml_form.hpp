#pragma once

#include "filter/form.hpp"

namespace ra::filter {

// A YAML cassette, which is held until it is whole.
class YamlForm final : public Form {
public:
    explicit YamlForm(const Context& context) : context_(context) {}

    std::size_t consume(const framing::Window& window, Edits& edits) override;
    std::string heartbeat() const override { return ""; }
    std::uint64_t line() const override { return context_.first_line; }

private:
    void rewrite(std::string_view yaml, Edits& edits);

    Context context_;
    bool oversized_ = false;
};

} // namespace ra::filter
