#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "grid/layout.hpp"

namespace lusolve {

/// A collective call's name, and the arguments that must be the same on every rank.
class Signature {
public:
    explicit Signature(std::string_view name) : text_(name) {}

    template <class Value>
    Signature& with(std::string_view argument, const Value& value) {
        text_ += fmt::format("{0}{1}{0}{2}", separator, argument, value);
        return *this;
    }

    /// The shape, blocks and source ranks of a matrix.
    Signature& with(std::string_view matrix, const Layout& layout);

    std::string_view name() const {
        return std::string_view(text_).substr(0, text_.find(separator));
    }

    /// All of it, in a form that the constructor takes back.
    const std::string& text() const { return text_; }

    /// Where another rank's signature first differs from this one, as a message.
    std::string difference(std::string_view my_rank, const Signature& other,
                           std::string_view other_rank) const;

private:
    static constexpr char separator = '\0';

    std::string text_;
};

}  // namespace lusolve
