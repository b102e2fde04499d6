#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cli/command.hpp"
#include "cli/settings.hpp"

namespace lusolve::cli {

/// What this rank was asked to do: the subcommand, and its options from flags and config.
class Invocation {
public:
    /// The first subcommand is the default.
    Invocation(std::span<const Subcommand> subcommands, std::span<char* const> arguments);
    Invocation(const Invocation&) = delete;
    Invocation& operator=(const Invocation&) = delete;

    /// What must be the same on all ranks, beside the settings.
    Signature signature() const;

    /// What to print in place of running the command: the help or the version.
    std::optional<std::string> reply();

    Command& command() { return *command_; }
    const Settings& settings() const { return settings_; }

private:
    void parse(std::span<char* const> arguments);
    std::string program() const;

    std::span<const Subcommand> subcommands_;
    const Subcommand* chosen_;
    Catalog catalog_;
    std::unique_ptr<Command> command_;
    Settings settings_;
    bool help_ = false;
    bool version_ = false;
};

}  // namespace lusolve::cli
