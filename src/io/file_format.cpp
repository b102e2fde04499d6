#include "io/file_format.hpp"

#include "grid/error.hpp"
#include "io/matrix_path.hpp"
#include "io/text.hpp"

namespace lusolve {

FileFormat output_format(const std::filesystem::path& path) {
    const MatrixPath parts(path);
    if (has_hdf5_name(parts.file)) {
        if (parts.names_dataset() && parts.dataset != "/") return FileFormat::hdf5;
        throw failure(Status::invalid_input, "{}: name a dataset to write, as in {}:/X",
                      path.string(), parts.file.string());
    }
    const std::string name = parts.names_dataset() ? "" : lowercase(path.string());
    if (name.ends_with(".npy")) return FileFormat::npy;
    if (name.ends_with(".mtx")) return FileFormat::matrix_market;
    if (name.ends_with(".mtx.gz")) return FileFormat::matrix_market_gz;
    if (name.ends_with(".bin") || name.ends_with(".raw")) return FileFormat::raw;
    throw failure(Status::invalid_input,
                  "{}: unknown output format; end the name in .npy, .mtx, .mtx.gz or .bin, or name "
                  "a dataset, as in X.h5:/X",
                  path.string());
}

}  // namespace lusolve
