#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/catalog.hpp"
#include "cli/options.hpp"

namespace lusolve::cli {

/// A TOML file of options for any subcommands. Each takes those keys of the top level that it has,
/// and before them those of the table with its name. Options that have a text already keep it.
class Config {
public:
    Config() = default;
    explicit Config(const std::filesystem::path& path);

    /// Throws for a key that no subcommand would take. It goes on after a mistake, so that the
    /// report of it cannot land on an input that comes later.
    void give_to(Options& options, std::string_view subcommand, const Catalog& catalog) const;

    /// Gives what one table, or with no name the top level, has for options that name no file.
    void hand_down(Options& options, std::string_view table) const;

private:
    struct Entry {
        std::string table;  ///< Empty at the top level.
        std::string key;    ///< As it is written.
        std::string place;
        std::optional<std::string> text;  ///< As on the command line, if that could have it.
        bool is_string;
        bool is_array;

        void give(Option& option) const;
    };

    void check(const Entry& entry, const Catalog& catalog) const;

    std::vector<Entry> entries_;  ///< Those of tables come first.
};

}  // namespace lusolve::cli
