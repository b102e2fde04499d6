#include "io/matrix_file.hpp"

namespace lusolve {

MatrixFile open_matrix(const std::filesystem::path& path) {
    if (InputFile(path).head(std::ssize(npy_magic)) == npy_magic) return NpyReader(path);
    return MatrixMarketReader(path);  // which explains itself if the file is neither
}

const MatrixHeader& header_of(const MatrixFile& file) {
    return std::visit(
        [](const auto& reader) -> const auto& { return reader.header(); }, file);
}

}  // namespace lusolve
