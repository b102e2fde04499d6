#include "cli/invocation.hpp"

#include "cli/config.hpp"
#include "cli/parser.hpp"
#include "cli/values.hpp"
#include "cli/versions.hpp"

namespace lusolve::cli {
namespace {

void apply(const Option& option) try {
    if (option.text) option.set(*option.text);
} catch (const Error& error) {
    throw failure(error.status(), "{}: {}", option.origin, error.what());
}

std::string list_of(std::span<const Subcommand> subcommands) {
    std::string text =
        fmt::format("\nSubcommands, each with its own --help ({} may be left out):\n",
                    subcommands.front().name);
    for (const Subcommand& one : subcommands) {
        text += fmt::format("  {:<22}{}\n", one.name, one.summary);
    }
    return text;
}

}  // namespace

template <class Step>
void Invocation::keeping_mistakes(const Step& step) {
    try {
        step();
    } catch (...) {
        if (!mistake_) mistake_ = std::current_exception();
    }
}

Invocation::Invocation(std::span<const Subcommand> subcommands, std::span<char* const> arguments)
    : subcommands_(subcommands), chosen_(&subcommands.front()) {
    for (const Subcommand& one : subcommands) {
        if (arguments.empty() || one.name != arguments.front()) continue;
        chosen_ = &one;
        arguments = arguments.subspan(1);
        break;
    }
    command_ = chosen_->make();
    command_->declare(options_);
    declare_shared_options();

    keeping_mistakes([&] { parse_arguments(options_, program(), arguments); });
    apply_options();
    if (config_.empty()) return;
    keeping_mistakes([&] { parse_config(options_, config_); });
    apply_options();
}

void Invocation::declare_shared_options() {
    options_.value("--timeout", "SECONDS", timeout_, read_seconds,
                   fmt::format("How long a rank may be silent ({}); 0 waits for ever", timeout_));
    options_.input("--config", config_, "Take options from a TOML file; flags win over it");
    options_.output("--report", report_, "Write a JSON report, on failure too");
    options_.flag("-h,--help", help_, "Print this help");
    options_.flag("--version", version_, "Print the version");
}

void Invocation::apply_options() {
    for (const Option& option : options_.all()) keeping_mistakes([&] { apply(option); });
}

void Invocation::check() const {
    if (mistake_) std::rethrow_exception(mistake_);
}

Signature Invocation::signature() const {
    return options_.sign(Signature("start-up").with("the subcommand", chosen_->name));
}

std::optional<std::string> Invocation::reply() {
    if (help_) return help_for(options_, program(), chosen_->summary) + list_of(subcommands_);
    if (version_) return fmt::format("lusolve {}\n", own_version());
    return std::nullopt;
}

std::string Invocation::program() const {
    return fmt::format("lusolve {}", chosen_->name);
}

}  // namespace lusolve::cli
