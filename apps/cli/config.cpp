#include "cli/config.hpp"

#include <fmt/ranges.h>

#include "cli/toml_file.hpp"

namespace lusolve::cli {
namespace {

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

void give_value(Options& options, std::string_view key, const toml::node& value,
                const std::string& place) {
    if (key == "config" || key == "help" || key == "version") throw unknown_key(key, place);
    const std::string origin = fmt::format("{}: {}", place, key);
    const bool is_list =
        !value.is_value() && options.with_key(key, place).is_list() && value.is_array();
    options.give(key, place, origin,
                 is_list ? text_of_list(*value.as_array(), origin) : text_of(value, origin),
                 value.is_string());
}

}  // namespace

/// Goes on after a mistake, so that the report of it cannot land on an input that comes later.
void parse_config(Options& options, const std::filesystem::path& path) {
    std::optional<Error> mistake;
    for (const auto& [key, value] : read_toml(path)) {
        try {
            give_value(options, key.str(), value, place_of(path, key.source()));
        } catch (const Error& error) {
            if (!mistake) mistake = error;
        }
    }
    if (mistake) throw Error(*mistake);
}

}  // namespace lusolve::cli
