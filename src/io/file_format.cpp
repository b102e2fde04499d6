#include "io/file_format.hpp"

#include "grid/error.hpp"
#include "io/text.hpp"

namespace lusolve {

FileFormat output_format(const std::filesystem::path& path) {
    const std::string name = lowercase(path.string());
    if (name.ends_with(".npy")) return FileFormat::npy;
    if (name.ends_with(".mtx")) return FileFormat::matrix_market;
    if (name.ends_with(".mtx.gz")) return FileFormat::matrix_market_gz;
    throw failure(Status::invalid_input,
                  "{}: unknown output format; end the name in .npy, .mtx or .mtx.gz",
                  path.string());
}

}  // namespace lusolve
