#include "cli/parser.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include <CLI/CLI.hpp>

#include "io/input_file.hpp"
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
    }
}

void collect(const CLI::App& app, Options& options) {
    for (Option& option : options.all()) {
        const auto& texts = app.get_option(option.name())->results();
        if (texts.empty()) continue;
        option.text = texts.back();
        option.origin = option.name();
    }
}

std::vector<CLI::ConfigItem> items_in(const InputFile& file) {
    if (file.size() > MiB) throw file.error("is too large to be a config file");
    std::istringstream text(file.head(file.size()));
    try {
        return CLI::ConfigTOML().from_config(text);
    } catch (const std::exception& error) {
        throw file.error("{}", error.what());
    }
}

/// The option that an item sets, or null.
Option* option_for(const CLI::ConfigItem& item, Options& options) {
    const std::string key = item.fullname();
    if (key == "config" || key == "help" || key == "version") return nullptr;
    const auto found = std::ranges::find(options.all(), key, &Option::key);
    return found == options.all().end() ? nullptr : &*found;
}

}  // namespace

void parse_arguments(Options& options, std::string_view program, std::span<char* const> arguments) {
    CLI::App app;
    describe(app, options);
    try {
        app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::ParseError& error) {
        collect(app, options);
        throw Error(Status::invalid_input, "{}; see '{} --help'", error.what(), program);
    }
    collect(app, options);
}

void parse_config(Options& options, const std::filesystem::path& path) {
    const InputFile file(path);
    std::set<std::string> seen;
    for (const CLI::ConfigItem& item : items_in(file)) {
        if (!item.parents.empty()) {
            throw file.error("unknown table {}; all keys go at the top level",
                             excerpt(item.parents.front()));
        }
        Option* const option = option_for(item, options);
        if (option == nullptr) {
            throw file.error("unknown key {}; a key is an option's long name, without the dashes",
                             excerpt(item.name));
        }
        const bool is_list = option->value_name.ends_with("...");
        if (!seen.insert(item.name).second || (item.inputs.size() != 1 && !is_list)) {
            throw file.error("{} must have exactly one value", item.name);
        }
        const std::string text = CLI::detail::join(item.inputs, ",");
        if (text.find_first_of("\"'") == 0) {
            throw file.error("{}: the string is not closed, or has a '#' in it", item.name);
        }
        if (option->text) continue;
        option->text = text;
        option->origin = fmt::format("{}: {}", file.name(), item.name);
    }
}

std::string help_for(Options& options, std::string_view program, std::string_view summary) {
    CLI::App app{std::string(summary), std::string(program)};
    describe(app, options);
    return std::string(trim(app.help())) + '\n';
}

}  // namespace lusolve::cli
