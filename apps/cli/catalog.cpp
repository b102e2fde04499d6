#include "cli/catalog.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "cli/settings.hpp"
#include "words/spelling.hpp"

namespace lusolve::cli {

Catalog::Catalog(std::span<const Subcommand> subcommands) {
    for (const Subcommand& one : subcommands) {
        subcommands_.emplace_back(one.name);
        const std::unique_ptr<Command> command = one.make();
        Settings settings(*this, one.name);
        command->declare(settings.options());
        settings.declare_shared();
        for (const Option& option : settings.options().all()) {
            entries_.push_back({one.name, option.key(), settings.options().is_input(option)});
        }
    }
}

std::vector<std::string> Catalog::keys(std::string_view subcommand) const {
    std::vector<std::string> found;
    for (const Entry& entry : entries_) {
        if (subcommand.empty() || entry.subcommand == subcommand) found.push_back(entry.key);
    }
    return found;
}

bool Catalog::names_an_input(std::string_view key) const {
    return std::ranges::any_of(
        entries_, [&](const Entry& entry) { return entry.key == key && entry.is_input; });
}

std::string Catalog::hint(std::string_view key, const std::vector<std::string>& known) const {
    std::vector<std::string_view> takers;
    for (const Entry& entry : entries_) {
        if (entry.key == dashed(key)) takers.push_back(entry.subcommand);
    }
    if (takers.empty()) return did_you_mean(key, known);
    return fmt::format("; it goes only with {}", fmt::join(takers, ", "));
}

}  // namespace lusolve::cli
