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

void collect(const CLI::App& app, Options& options) {
    for (Option& option : options.all()) {
        if (!option.operand.empty()) {
            const auto& operands = app.get_option(option.operand)->results();
            options.operands().insert(options.operands().end(), operands.begin(), operands.end());
        }
        const auto& texts = app.get_option(option.name())->results();
        if (texts.empty()) continue;
        option.text = texts.back();
        option.origin = option.name();
    }
}

}  // namespace

void parse_arguments(Options& options, std::string_view program, std::span<char* const> arguments) {
    CLI::App app;
    describe(app, options);
    try {
        app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::ParseError& error) {
        collect(app, options);
        for (const std::string& stray : app.remaining()) {
            options.keep_safe(stray, stray.substr(stray.find('=') + 1));
        }
        throw failure(Status::invalid_input, "{}; see '{} --help'", error.what(), program);
    }
    collect(app, options);
}

std::string help_for(Options& options, std::string_view program, std::string_view summary) {
    CLI::App app{std::string(summary), std::string(program)};
    describe(app, options);
    return std::string(trim(app.help())) + '\n';
}

}  // namespace lusolve::cli
