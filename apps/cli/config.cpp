#include "cli/config.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "io/input_file.hpp"

namespace lusolve::cli {
namespace {

std::string place_of(const InputFile& file, const toml::source_region& source) {
    return fmt::format("{}:{}", file.name(), source.begin.line);
}

toml::table table_in(const InputFile& file) {
    if (file.size() > MiB) throw file.error("is too large to be a config file");
    try {
        return toml::parse(file.head(file.size()));
    } catch (const toml::parse_error& error) {
        throw failure(Status::invalid_input, "{}: {}", place_of(file, error.source()),
                      error.description());
    }
}

Option& option_for(std::string_view key, Options& options, std::string_view place) {
    if (key == "config" || key == "help" || key == "version") throw unknown_key(key, place);
    return options.with_key(key, place);
}

/// A value as it would be written on the command line.
std::string text_of(const toml::node& value, std::string_view origin) {
    if (const auto* text = value.as_string()) return text->get();
    if (const auto* whole = value.as_integer()) return fmt::format("{}", whole->get());
    if (const auto* number = value.as_floating_point()) return fmt::format("{}", number->get());
    if (const auto* flag = value.as_boolean()) return fmt::format("{}", flag->get());
    throw failure(Status::invalid_input, "{}: expected one string, number or boolean", origin);
}

std::string text_of_list(const toml::array& values, std::string_view origin) {
    std::vector<std::string> texts;
    for (const toml::node& value : values) texts.push_back(text_of(value, origin));
    return fmt::format("{}", fmt::join(texts, ","));
}

}  // namespace

void parse_config(Options& options, const std::filesystem::path& path) {
    const InputFile file(path);
    for (const auto& [key, value] : table_in(file)) {
        const std::string place = place_of(file, key.source());
        Option& option = option_for(key.str(), options, place);
        if (option.text) continue;
        option.origin = fmt::format("{}: {}", place, key.str());
        option.text = option.is_list() && value.is_array()
                          ? text_of_list(*value.as_array(), option.origin)
                          : text_of(value, option.origin);
    }
}

}  // namespace lusolve::cli
