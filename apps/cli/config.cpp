#include "cli/config.hpp"

#include <fmt/ranges.h>

#include "cli/toml_file.hpp"

namespace lusolve::cli {
namespace {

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
    for (const auto& [key, value] : read_toml(path)) {
        const std::string place = place_of(path, key.source());
        Option& option = option_for(key.str(), options, place);
        if (option.text) continue;
        option.origin = fmt::format("{}: {}", place, key.str());
        option.text = option.is_list() && value.is_array()
                          ? text_of_list(*value.as_array(), option.origin)
                          : text_of(value, option.origin);
    }
}

}  // namespace lusolve::cli
