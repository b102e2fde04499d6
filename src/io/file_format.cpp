#include "io/file_format.hpp"

#include <optional>

#include "grid/error.hpp"
#include "io/matrix_path.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

std::optional<FileFormat> format_named(const std::filesystem::path& file) {
    const std::string name = lowercase(file.string());
    if (name.ends_with(".npy")) return FileFormat::npy;
    if (name.ends_with(".mtx")) return FileFormat::matrix_market;
    if (name.ends_with(".mtx.gz")) return FileFormat::matrix_market_gz;
    if (name.ends_with(".bin") || name.ends_with(".raw")) return FileFormat::raw;
    if (has_hdf5_name(file)) return FileFormat::hdf5;
    return std::nullopt;
}

}  // namespace

bool has_matrix_name(const std::filesystem::path& file) {
    return format_named(file).has_value();
}

FileFormat output_format(const std::filesystem::path& path) {
    const MatrixPath parts(path);
    if (has_hdf5_name(parts.file)) {
        if (parts.names_dataset() && parts.dataset != "/") return FileFormat::hdf5;
        throw failure(Status::invalid_input, "{}: name a dataset to write, as in {}:/X",
                      path.string(), parts.file.string());
    }
    if (const auto format = format_named(path); format && !parts.names_dataset()) return *format;
    throw failure(Status::invalid_input,
                  "{}: unknown output format; end the name in .npy, .mtx, .mtx.gz or .bin, or name "
                  "a dataset, as in X.h5:/X",
                  path.string());
}

}  // namespace lusolve
