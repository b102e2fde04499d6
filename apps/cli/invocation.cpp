#include "cli/invocation.hpp"

#include <algorithm>

#include "cli/parser.hpp"
#include "cli/versions.hpp"
#include "io/text.hpp"
#include "words/spelling.hpp"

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

const Subcommand& choose(std::span<const Subcommand> subcommands,
                         std::span<char* const> arguments) {
    const std::string_view first = arguments.empty() ? "" : arguments.front();
    const auto named = std::ranges::find(subcommands, first, &Subcommand::name);
    return named == subcommands.end() ? subcommands.front() : *named;
}

/// A bare word where A is expected is more likely a subcommand that is misspelt or out of place.
void refuse_stray_word(const std::string& word, const std::vector<std::string>& subcommands) {
    if (word.empty() || word.find_first_of("./:") != std::string::npos) return;
    std::error_code unknown;  // which opening it will explain
    if (std::filesystem::exists(word, unknown) || unknown) return;
    const bool is_spelt_right = std::ranges::count(subcommands, word) > 0;
    throw failure(Status::invalid_input,
                  "{} is not a file; if it is meant as a subcommand, that comes first and is one "
                  "of those in 'lusolve --help'{}",
                  excerpt(word), is_spelt_right ? "" : did_you_mean(word, subcommands));
}

}  // namespace

Invocation::Invocation(std::span<const Subcommand> subcommands, std::span<char* const> arguments)
    : subcommands_(subcommands),
      chosen_(&choose(subcommands, arguments)),
      catalog_(subcommands),
      command_(chosen_->make()),
      settings_(catalog_, chosen_->name) {
    Options& options = settings_.options();
    command_->declare(options);
    settings_.declare_shared();
    options.flag("-h,--help", help_, "Print this help");
    options.flag("--version", version_, "Print the version");
    settings_.take([&] { parse(arguments); });
    settings_.keeping_mistakes([&] { command_->protect_inputs(options); });
}

void Invocation::parse(std::span<char* const> arguments) {
    Options& options = settings_.options();
    const bool is_named = !arguments.empty() && chosen_->name == arguments.front();
    const std::optional<Error> mistake =
        parse_arguments(options, catalog_, program(), arguments.subspan(is_named ? 1 : 0));
    if (!is_named && !options.operands().empty()) {
        // Further on, it may be the value of an unknown option.
        const std::string& word = options.operands().front();
        if (!mistake || word == arguments.front()) refuse_stray_word(word, catalog_.subcommands());
    }
    if (mistake) throw Error(*mistake);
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
