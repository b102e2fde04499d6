#include "io/file_format.hpp"

#include <array>
#include <optional>

#include "grid/error.hpp"
#include "io/matrix_path.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr auto output_formats = std::to_array<std::pair<std::string_view, FileFormat>>({
    {".npy", FileFormat::npy},
    {".mat", FileFormat::mat},
    {".csv", FileFormat::csv},
    {".mtx", FileFormat::matrix_market},
    {".mtx.gz", FileFormat::matrix_market_gz},
    {".bin", FileFormat::raw},
    {".raw", FileFormat::raw},
});

std::optional<FileFormat> format_named(const std::filesystem::path& file) {
    const std::string name = lowercase(file.string());
    for (const auto& [ending, format] : output_formats) {
        if (name.ends_with(ending)) return format;
    }
    return has_hdf5_name(file) ? std::optional(FileFormat::hdf5) : std::nullopt;
}

}  // namespace

void refuse_matrix_name(const std::filesystem::path& output) {
    const MatrixPath target(output);
    if (!target.names_dataset() && target.slice.empty() && !format_named(target.file)) return;
    throw failure(Status::invalid_input,
                  "{}: only a solution or an inverse can go in a matrix file or a dataset; "
                  "choose another ending, such as .lu for factors or .json for a report",
                  output.string());
}

std::string output_endings() {
    std::string endings;
    for (const auto& row : output_formats) endings.append(endings.empty() ? "" : ", ") += row.first;
    return endings;
}

FileFormat output_format(const std::filesystem::path& path) {
    const MatrixPath parts(path);
    if (!parts.slice.empty()) {
        throw failure(Status::invalid_input,
                      "{}: a slice cannot be written; if {} is a part of a dataset's name, put a "
                      "slash after it",
                      path.string(), parts.slice);
    }
    const std::optional<FileFormat> format = format_named(parts.file);
    if (format == FileFormat::hdf5) {
        if (parts.names_dataset() && parts.dataset != "/") return FileFormat::hdf5;
        throw failure(Status::invalid_input, "{}: name a dataset to write, as in {}:/X",
                      path.string(), parts.file.string());
    }
    if (format && (!parts.names_dataset() || format == FileFormat::mat)) return *format;
    throw failure(Status::invalid_input,
                  "{}: unknown output format; end the name in one of {}, or name a dataset, as in "
                  "X.h5:/X",
                  path.string(), output_endings());
}

}  // namespace lusolve
