#include "cli/config.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "cli/toml_file.hpp"
#include "io/text.hpp"
#include "words/spelling.hpp"

namespace lusolve::cli {
namespace {

std::optional<std::string> text_of_one(const toml::node& value) {
    if (const auto* text = value.as_string()) return text->get();
    if (const auto* whole = value.as_integer()) return fmt::format("{}", whole->get());
    if (const auto* number = value.as_floating_point()) return fmt::format("{}", number->get());
    if (const auto* flag = value.as_boolean()) return fmt::format("{}", flag->get());
    return std::nullopt;
}

std::optional<std::string> text_of(const toml::node& value) {
    if (!value.is_array()) return text_of_one(value);
    std::vector<std::string> texts;
    for (const toml::node& item : *value.as_array()) {
        const auto text = text_of_one(item);
        if (!text) return std::nullopt;
        texts.push_back(*text);
    }
    return fmt::format("{}", fmt::join(texts, ","));
}

}  // namespace

Config::Config(const std::filesystem::path& path) {
    const auto add = [&](std::string_view table, const toml::key& key, const toml::node& value) {
        entries_.push_back({std::string(table), std::string(key.str()),
                            place_of(path, key.source()), text_of(value), value.is_string(),
                            value.is_array()});
    };
    const toml::table file = read_toml(path);
    for (const auto& [name, table] : file) {
        if (!table.is_table()) continue;
        for (const auto& [key, value] : *table.as_table()) add(name.str(), key, value);
    }
    for (const auto& [key, value] : file) {
        if (!value.is_table()) add("", key, value);
    }
}

void Config::Entry::give(Option& option) const {
    const std::string origin = fmt::format("{}: {}", place, key);
    if (!text || (is_array && !option.is_list())) {
        throw failure(Status::invalid_input, "{}: expected one string, number or boolean", origin);
    }
    if (option.text) return;
    option.give(*text, origin, is_string);
    option.is_from_a_config = true;
}

void Config::check(const Entry& entry, const Catalog& catalog) const {
    const auto refuse = [&](const std::string& why) {
        throw failure(Status::invalid_input, "{}: {}", entry.place, why);
    };
    if (!entry.table.empty() && std::ranges::count(catalog.subcommands(), entry.table) == 0) {
        refuse(fmt::format("the table {} is not named for a subcommand{}", excerpt(entry.table),
                           did_you_mean(entry.table, catalog.subcommands())));
    }
    const std::string key = dashed(entry.key);
    if (key == "config") refuse("unknown key 'config'; one config cannot name another");
    if (const auto known = catalog.keys(entry.table); std::ranges::count(known, key) == 0) {
        refuse("unknown key " + excerpt(entry.key) + catalog.hint(key, known));
    }
    const auto is_the_same = [&](const Entry& other) {
        return other.table == entry.table && dashed(other.key) == key;
    };
    if (std::ranges::count_if(entries_, is_the_same) > 1) {
        refuse(fmt::format("the key {} is given twice", excerpt(key)));
    }
}

void Config::give_to(Options& options, std::string_view subcommand, const Catalog& catalog) const {
    std::optional<Error> mistake;
    for (const Entry& entry : entries_) {
        const std::string text = entry.text.value_or("");
        Option* const option = options.find(entry.key);
        try {
            check(entry, catalog);
            if (option != nullptr && (entry.table.empty() || entry.table == subcommand)) {
                entry.give(*option);
            } else if (entry.table.empty() && catalog.names_an_input(entry.key)) {
                options.keep_safe(entry.key, text);
            }
        } catch (const Error& error) {
            options.keep_safe(entry.key, text);
            if (!mistake) mistake = error;
        }
    }
    if (mistake) throw Error(*mistake);
}

void Config::hand_down(Options& options, std::string_view table) const {
    for (const Entry& entry : entries_) {
        Option* const option = options.find(entry.key);
        if (entry.table == table && option != nullptr && !option->is_file()) entry.give(*option);
    }
}

}  // namespace lusolve::cli
