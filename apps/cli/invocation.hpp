#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cli/command.hpp"
#include "cli/options.hpp"

namespace lusolve::cli {

/// What this rank was asked to do: the subcommand, and its options from flags and config.
class Invocation {
public:
    /// The first subcommand is the default. A mistake is only kept for `check`: a rank that left
    /// now would strand the others. The valid options, such as --report, still take effect.
    Invocation(std::span<const Subcommand> subcommands, std::span<char* const> arguments);
    Invocation(const Invocation&) = delete;
    Invocation& operator=(const Invocation&) = delete;

    /// Throws the first mistake, if there was one.
    void check() const;

    /// What must be the same on all ranks.
    Signature signature() const;

    /// What to print in place of running the command: the help or the version.
    std::optional<std::string> reply();

    Command& command() { return *command_; }
    const Options& options() const { return options_; }
    double timeout() const { return timeout_; }
    const std::filesystem::path& report() const { return report_; }

private:
    std::string program() const;
    void declare_shared_options();
    void apply_options();

    template <class Step>
    void keeping_mistakes(const Step& step);

    std::span<const Subcommand> subcommands_;
    const Subcommand* chosen_;
    std::unique_ptr<Command> command_;
    Options options_;
    std::exception_ptr mistake_;

    double timeout_ = 300;
    std::filesystem::path config_;
    std::filesystem::path report_;
    bool help_ = false;
    bool version_ = false;
};

}  // namespace lusolve::cli
