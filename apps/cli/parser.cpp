#include "cli/parser.hpp"

#include <CLI/CLI.hpp>

#include "grid/error.hpp"
#include "io/text.hpp"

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

}  // namespace

std::optional<Error> parse_arguments(Options& options, std::string_view program,
                                     std::span<char* const> arguments) {
    CLI::App app;
    describe(app, options);
    std::optional<std::string> mistake;
    try {
        app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::ParseError& error) {
        mistake = error.what();
        for (const std::string& stray : app.remaining()) {
            options.keep_safe(stray, stray.substr(stray.find('=') + 1));
        }
    }
    if (auto cause = collect(app, options)) mistake = std::move(cause);
    if (!mistake) return std::nullopt;
    return failure(Status::invalid_input, "{}; see '{} --help'", *mistake, program);
}

std::string help_for(Options& options, std::string_view program, std::string_view summary) {
    CLI::App app{std::string(summary), std::string(program)};
    describe(app, options);
    return std::string(trim(app.help())) + '\n';
}

}  // namespace lusolve::cli
