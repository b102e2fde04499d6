#include "io/matrix_file.hpp"

#include "io/dataset_order.hpp"
#include "io/factor_header.hpp"
#include "io/npy_header.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

void refuse_busy_sources(const Dataset& dataset) {
    for (const DatasetSource& source : dataset.sources) {
        if (source.path.names_dataset()) InputFile(source.path.file).keep_writers_out();
    }
}

/// HDF5 opens the file again by name, which another run may just have given to a new one. And a
/// link may lead it to another file, which is then the one to hold.
MatrixFile open_hdf5(InputFile file, const MatrixPath& path, std::optional<StorageOrder> order) {
    constexpr int max_attempts = 20;
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
        file.keep_writers_out();
        std::unique_ptr<Dataset> dataset = open_dataset(path);
        InputFile home(dataset->home);
        if (home.stamp() == file.stamp()) {
            refuse_busy_sources(*dataset);
            const StoredArray array = in_its_order(*dataset, file, path, order);
            if (dataset->is_plain) return ArrayReader(std::move(file), array);
            return ChunkReader(std::move(file), std::move(dataset), array.matrix);
        }
        file = std::move(home);
    }
    throw file.error("cannot read: another program keeps changing the file");
}

/// HDF5 may begin after a block of other bytes, as in MATLAB's files: 512, 1024, 2048, and so on.
bool is_hdf5(const InputFile& file) {
    std::string found(hdf5_magic.size(), '\0');
    for (Index at = 0; at + std::ssize(found) <= file.size(); at = std::max<Index>(2 * at, 512)) {
        file.read(at, std::as_writable_bytes(std::span(found)));
        if (found == hdf5_magic) return true;
    }
    return false;
}

/// Whether a file that is neither .npy nor HDF5 says what it is. Raw numbers may begin with any
/// few bytes, gzip's two included.
bool describes_itself(const InputFile& file, std::string_view head) {
    const std::string name = lowercase(file.name());
    return name.ends_with(".mtx") || name.ends_with(".gz") || name.ends_with(".npz") ||
           head.starts_with(factor_magic) ||
           lowercase(head).find("%matrixmarket") != std::string::npos;
}

MatrixFile open_by_format(const MatrixPath& path, const std::optional<RawShape>& raw,
                          std::optional<StorageOrder> order) {
    InputFile file(path.file);
    const std::string head = file.head(512);
    if (head.starts_with(npy_magic) && !path.names_dataset()) {
        const StoredArray array = read_npy_header(file);
        return ArrayReader(std::move(file), array);
    }
    if (path.names_dataset() || is_hdf5(file)) return open_hdf5(std::move(file), path, order);
    if (raw && !describes_itself(file, head)) {
        const StoredArray array = describe_raw(file, *raw);
        return ArrayReader(std::move(file), array);
    }
    return MatrixMarketReader(std::move(file));  // which explains itself if it is none of these
}

}  // namespace

MatrixFile open_matrix(const std::filesystem::path& path, const std::optional<RawShape>& raw,
                       std::optional<StorageOrder> order) {
    MatrixFile file = open_by_format(MatrixPath(path), raw, order);
    const MatrixHeader& header = header_of(file);
    if (raw && raw->cols && (header.rows != raw->rows || header.cols != *raw->cols)) {
        throw failure(Status::invalid_input, "{}: the matrix is {}x{}, but --shape is {}x{}",
                      path.string(), header.rows, header.cols, raw->rows, *raw->cols);
    }
    return file;
}

const InputFile& file_of(const MatrixFile& file) {
    return std::visit(
        [](const auto& reader) -> const auto& { return reader.file(); }, file);
}

const MatrixHeader& header_of(const MatrixFile& file) {
    return std::visit(
        [](const auto& reader) -> const auto& { return reader.header(); }, file);
}

}  // namespace lusolve
