#include "cli/invocation.hpp"

#include "cli/parser.hpp"
#include "cli/versions.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

std::string list_of(std::span<const Subcommand> subcommands) {
    std::string text =
        fmt::format("\nSubcommands, each with its own --help ({} may be left out):\n",
                    subcommands.front().name);
    for (const Subcommand& one : subcommands) {
        text += fmt::format("  {:<22}{}\n", one.name, one.summary);
    }
    return text;
}

/// A bare word where A is expected is more likely a subcommand that is misspelt or out of place.
void refuse_stray_word(const std::vector<std::string>& operands) {
    if (operands.empty()) return;
    const std::string& word = operands.front();
    if (word.empty() || word.find_first_of("./:") != std::string::npos) return;
    std::error_code unknown;  // which opening it will explain
    if (std::filesystem::exists(word, unknown) || unknown) return;
    throw failure(Status::invalid_input,
                  "{} is not a file; if it is meant as a subcommand, that comes first and is one "
                  "of those in 'lusolve --help'",
                  excerpt(word));
}

}  // namespace

Invocation::Invocation(std::span<const Subcommand> subcommands, std::span<char* const> arguments)
    : subcommands_(subcommands), chosen_(&subcommands.front()) {
    const std::size_t given = arguments.size();
    for (const Subcommand& one : subcommands) {
        if (arguments.empty() || one.name != arguments.front()) continue;
        chosen_ = &one;
        arguments = arguments.subspan(1);
        break;
    }
    command_ = chosen_->make();
    Options& options = settings_.options();
    command_->declare(options);
    settings_.declare_shared();
    options.flag("-h,--help", help_, "Print this help");
    options.flag("--version", version_, "Print the version");
    settings_.take([&] {
        const std::optional<Error> mistake = parse_arguments(options, program(), arguments);
        if (arguments.size() == given) refuse_stray_word(options.operands());
        if (mistake) throw Error(*mistake);
    });
    settings_.keeping_mistakes([&] { command_->protect_inputs(options); });
}

Signature Invocation::signature() const {
    return Signature("start-up").with("the subcommand", chosen_->name);
}

std::optional<std::string> Invocation::reply() {
    if (help_) {
        return help_for(settings_.options(), program(), chosen_->summary) + list_of(subcommands_);
    }
    if (version_) return fmt::format("lusolve {}\n", own_version());
    return std::nullopt;
}

std::string Invocation::program() const {
    return fmt::format("lusolve {}", chosen_->name);
}

}  // namespace lusolve::cli
