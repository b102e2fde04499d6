#include "cli/parser.hpp"

#include <algorithm>

#include <CLI/CLI.hpp>

#include "grid/error.hpp"
#include "io/text.hpp"
#include "words/spelling.hpp"

namespace lusolve::cli {
namespace {

/// CLI11 only collects the texts. The options read them, whatever their origin, in one way.
void describe(CLI::App& app, Options& options) {
    app.set_help_flag();
    app.get_formatter()->column_width(24);
    for (const Option& option : options.all()) {
        CLI::Option* const added = option.value_name.empty()
                                       ? app.add_flag(option.names)
                                       : app.add_option(option.names)->type_name(option.value_name);
        added->description(option.help)->take_last();
        if (option.operand.empty()) continue;
        app.add_option(option.operand)->type_name("")->description("The same as " + option.name());
    }
}

/// Returns a mistake if an option took the next one for its value.
std::optional<std::string> collect(const CLI::App& app, Options& options) {
    std::optional<std::string> mistake;
    for (Option& option : options.all()) {
        if (!option.operand.empty()) {
            const auto& operands = app.get_option(option.operand)->results();
            options.operands().insert(options.operands().end(), operands.begin(), operands.end());
        }
        for (const std::string& text : app.get_option(option.name())->results()) {
            if (text.starts_with("--") ||
                (text.starts_with('-') && app.get_option_no_throw(text) != nullptr)) {
                mistake =
                    fmt::format("{} lacks its value: {} follows it", option.name(), excerpt(text));
            } else {
                option.text = text;
                option.origin = option.name();
            }
        }
    }
    return mistake;
}

/// "--block" of "--block=8".
std::string name_part(const std::string& argument) {
    return argument.substr(0, argument.find('='));
}

/// In the order that CLI11 takes them, and with dashes for the underscores in options' names.
std::vector<std::string> respelt(std::span<char* const> arguments, Options& options) {
    std::vector<std::string> words(arguments.begin(), arguments.end());
    for (std::string& word : words) {
        if (word == "--") break;
        const std::string name = name_part(word);
        const Option* const option =
            name.starts_with("--") ? options.find(name.substr(2)) : nullptr;
        if (option != nullptr && option->name().size() == name.size()) {
            word.replace(0, name.size(), option->name());
        }
    }
    std::ranges::reverse(words);
    return words;
}

/// About the first of the strays that looks like an option.
std::optional<std::string> unknown_option(const std::vector<std::string>& strays, Options& options,
                                          const Catalog& catalog) {
    std::vector<std::string> known;
    for (const Option& option : options.all()) known.push_back(option.name());
    for (const std::string& stray : strays) {
        const std::string name = name_part(stray);
        const std::size_t dashes = name.find_first_not_of('-');
        if (dashes == 0 || dashes == std::string::npos) continue;
        const std::string key = name.substr(dashes);
        return "unknown option " + excerpt(name) +
               (options.find(key) != nullptr ? did_you_mean(key, known) : catalog.hint(key, known));
    }
    return std::nullopt;
}

}  // namespace

std::optional<Error> parse_arguments(Options& options, const Catalog& catalog,
                                     std::string_view program, std::span<char* const> arguments) {
    CLI::App app;
    describe(app, options);
    std::optional<std::string> mistake;
    try {
        app.parse(respelt(arguments, options));
    } catch (const CLI::ParseError& error) {
        const std::vector<std::string> strays = app.remaining();
        mistake = unknown_option(strays, options, catalog).value_or(error.what());
        for (const std::string& stray : strays) {
            options.keep_safe(stray, stray.substr(stray.find('=') + 1));
        }
    }
    if (auto cause = collect(app, options)) mistake = std::move(cause);
    if (!mistake) return std::nullopt;
    if (mistake->ends_with('?')) return Error(Status::invalid_input, *mistake);
    return failure(Status::invalid_input, "{}; see '{} --help'", *mistake, program);
}

std::string help_for(Options& options, std::string_view program, std::string_view summary) {
    CLI::App app{std::string(summary), std::string(program)};
    describe(app, options);
    return std::string(trim(app.help())) + '\n';
}

}  // namespace lusolve::cli
