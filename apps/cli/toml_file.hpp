#pragma once

#include <filesystem>

#include <toml++/toml.h>

#include "io/input_file.hpp"

namespace lusolve::cli {

/// "file:line", for messages.
inline std::string place_of(const std::filesystem::path& file, const toml::source_region& source) {
    return fmt::format("{}:{}", file.string(), source.begin.line);
}

inline toml::table read_toml(const std::filesystem::path& path) {
    if (std::error_code unknown; std::filesystem::file_size(path, unknown) == 0) return {};
    const InputFile file(path);
    if (file.size() > MiB) throw file.error("is too large to be a config file");
    try {
        return toml::parse(file.head(file.size()));
    } catch (const toml::parse_error& error) {
        throw failure(Status::invalid_input, "{}: {}", place_of(path, error.source()),
                      error.description());
    }
}

}  // namespace lusolve::cli
