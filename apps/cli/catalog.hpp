#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace lusolve::cli {

/// The options of all subcommands. It tells a key that is meant for another from a misspelt one.
class Catalog {
public:
    explicit Catalog(std::span<const Subcommand> subcommands);

    const std::vector<std::string>& subcommands() const { return subcommands_; }

    /// Of one subcommand, or with an empty name of all.
    std::vector<std::string> keys(std::string_view subcommand) const;

    /// Whether any subcommand reads the file that this key names.
    bool names_an_input(std::string_view key) const;

    /// Ends a message about a key that is not among the `known`: says which subcommands take it, or
    /// else what may have been meant.
    std::string hint(std::string_view key, const std::vector<std::string>& known) const;

private:
    struct Entry {
        std::string_view subcommand;
        std::string key;
        bool is_input;
    };

    std::vector<std::string> subcommands_;
    std::vector<Entry> entries_;
};

}  // namespace lusolve::cli
