// The matrix that the writer of an HDF5 file meant.

#include <algorithm>

#include "io/formats.hpp"

namespace lusolve {
namespace {

/// JLD2 and JLD mark the file, ahead of HDF5's part, and not each dataset.
bool is_from_julia(const InputFile& file) {
    const std::string head = file.head(64);
    return head.starts_with("HDF5-based Julia Data Format") ||
           head.starts_with("Julia data file (HDF5)");
}

/// Sets the order to the one that the dataset or `home`, its file, tells, or else to `given`.
/// Throws if it matters and there is none.
void settle_order(Dataset& dataset, const InputFile& home, const MatrixPath& path,
                  std::optional<StorageOrder> given) {
    MatrixHeader& matrix = dataset.array.matrix;
    const Shape& shape = dataset.shape;
    if (shape.size() < 2 || shape == Shape{0, 0} || shape == Shape{1, 1}) {
        matrix.order.reset();
        matrix.writer = {};
        return;
    }
    if (!matrix.order && is_from_julia(home)) {
        matrix.order = StorageOrder::fortran;
        matrix.writer = "Julia";
    }
    if (!matrix.order) matrix.order = given;
    if (matrix.order || (shape.size() > 2 && path.slice.empty())) return;  // that comes first
    throw failure(Status::invalid_input,
                  "{}: the file does not say whether this {}-D dataset is stored by rows or by "
                  "columns; give --order c if h5py, a C array or an older lusolve is its "
                  "source; give --order fortran if Fortran, MATLAB or Julia wrote it, and then "
                  "drop any --trans t or transposed B that made up for the order, and make any "
                  "saved factors of it again",
                  path.text(), shape.size());
}

/// Selects the slice of the path, and returns it as its writer sees it. In Fortran's order, that is
/// with the axes reversed.
StoredArray select_matrix(Dataset& dataset, const MatrixPath& path) {
    const MatrixHeader marks = dataset.array.matrix;
    const bool is_reversed = marks.order == StorageOrder::fortran;
    Shape shape = dataset.shape;
    if (is_reversed) std::ranges::reverse(shape);
    Slice slice =
        choose_slice(path.text(), shape, path.slice, is_reversed ? Stacked::last : Stacked::first);
    StoredArray array =
        locate_slice(shape, marks.order.value_or(StorageOrder::c), dataset.array.dtype, slice);
    if (is_reversed) {
        std::ranges::reverse(slice.first);
        std::ranges::reverse(slice.axes);
        for (std::size_t& axis : slice.axes) axis = shape.size() - 1 - axis;
    }
    dataset.select(slice);

    MatrixHeader& matrix = array.matrix;
    matrix.type = marks.type;
    matrix.is_dataset = true;
    if (matrix.is_vector) return array;
    matrix.order = marks.order;
    if (path.slice.empty()) matrix.writer = marks.writer;           // no older lusolve read a slice
    matrix.is_vector = marks.writer == matlab && matrix.cols == 1;  // it has no 1-D arrays
    return array;
}

/// The entries of a 1-D dataset.
class DatasetBytes final : public Bytes {
public:
    explicit DatasetBytes(std::unique_ptr<Dataset> dataset) : dataset_(std::move(dataset)) {}

    void read(Index offset, std::span<std::byte> bytes) override {
        const Index size = dataset_->array.dtype.size;
        dataset_->read({offset / size, (offset + std::ssize(bytes)) / size}, {0, 1}, bytes.data());
    }

private:
    std::unique_ptr<Dataset> dataset_;
};

/// MATLAB keeps a sparse matrix as a group of vectors. One of zeros has `jc` alone.
SparseReader open_sparse_group(const InputFile& file, const FoundMatrix& found) {
    if (!found.path.slice.empty()) throw file.error("a sparse matrix is read only as a whole");
    const auto vector_named = [&](std::string_view name) {
        MatrixPath path = found.path;
        path.dataset.append("/").append(found.has_entries ? name : "jc");
        std::unique_ptr<Dataset> dataset = open_dataset(path);
        if (dataset->shape.size() != 1 || FileStamp::of(dataset->home) != file.stamp()) {
            throw file.error("the sparse matrix is damaged, or changed while it was opened");
        }
        const NpyDtype dtype = dataset->array.dtype;
        const Index count = dataset->shape.front();
        return Sequence{std::make_shared<DatasetBytes>(std::move(dataset)), dtype, 0, count};
    };
    SparseArray array{.starts = vector_named("jc"),
                      .indices = vector_named("ir"),
                      .planes = {vector_named("data")}};
    if (!found.has_entries) array.indices.count = 0;
    const Shape shape{found.sparse_rows.value(), array.starts.count - 1};
    if (!count_entries(shape)) throw file.error("the sparse matrix is damaged, or too large");
    array.matrix = {shape[0], shape[1], array.planes.front().dtype.natural_type(), shape[1] == 1,
                    true};
    return {file, std::move(array)};
}

void refuse_busy_sources(const Dataset& dataset) {
    for (const DatasetSource& source : dataset.sources) {
        if (source.path.names_dataset()) InputFile(source.path.file).keep_writers_out();
    }
}

}  // namespace

bool holds_hdf5(const InputFile& file) {
    std::string found(hdf5_magic.size(), '\0');
    for (Index at = 0; at + std::ssize(found) <= file.size(); at = std::max<Index>(2 * at, 512)) {
        file.read(at, std::as_writable_bytes(std::span(found)));
        if (found == hdf5_magic) return true;
    }
    return false;
}

bool is_hdf5(const Probe& probe) {
    return holds_hdf5(probe.file) || (probe.path.names_dataset() && has_hdf5_name(probe.path.file));
}

/// HDF5 opens the file again by name, which another run may just have given to a new one. And a
/// link may lead it to another file, which is then the one to hold.
MatrixFile open_hdf5(const Probe& probe) {
    constexpr int max_attempts = 20;
    InputFile file = probe.file;
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
        file.keep_writers_out();
        const FoundMatrix found = find_matrix(probe.path);
        if (found.sparse_rows) return open_sparse_group(file, found);
        std::unique_ptr<Dataset> dataset = open_dataset(found.path);
        InputFile home = InputFile(dataset->home).called(probe.path.text());
        if (home.stamp() == file.stamp()) {
            refuse_busy_sources(*dataset);
            settle_order(*dataset, file, found.path, probe.hints.order);
            const StoredArray array = select_matrix(*dataset, found.path);
            if (dataset->offset) return ArrayReader(std::move(file), array, *dataset->offset);
            return ChunkReader(std::move(file), std::move(dataset), array.matrix);
        }
        file.let_writers_in();
        file = std::move(home);
    }
    throw file.error("cannot read: another program keeps changing the file");
}

}  // namespace lusolve
