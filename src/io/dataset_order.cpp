#include "io/dataset_order.hpp"

namespace lusolve {
namespace {

/// JLD2 and JLD mark the file, ahead of HDF5's part, and not each dataset.
bool is_from_julia(const InputFile& file) {
    const std::string head = file.head(64);
    return head.starts_with("HDF5-based Julia Data Format") ||
           head.starts_with("Julia data file (HDF5)");
}

}  // namespace

StoredArray in_its_order(const Dataset& dataset, const InputFile& home, const MatrixPath& path,
                         std::optional<StorageOrder> given) {
    StoredArray array = dataset.array;
    MatrixHeader& matrix = array.matrix;
    if (matrix.is_vector || (matrix.rows == matrix.cols && matrix.rows <= 1)) {
        matrix.order.reset();
        matrix.writer = {};
        return array;
    }
    if (!matrix.order && is_from_julia(home)) {
        matrix.order = StorageOrder::fortran;
        matrix.writer = "Julia";
    }
    if (!matrix.order) matrix.order = given;
    if (!matrix.order) {
        throw failure(Status::invalid_input,
                      "{}: the file does not say whether this 2-D dataset is stored by rows or by "
                      "columns; give --order c if h5py, a C array or an older lusolve is its "
                      "source; give --order fortran if Fortran, MATLAB or Julia wrote it, and then "
                      "drop any --trans t or transposed B that made up for the order, and make any "
                      "saved factors of it again",
                      path.text());
    }
    if (matrix.order == StorageOrder::fortran) {
        std::swap(matrix.rows, matrix.cols);
        array.row_major = false;
        matrix.is_vector = matrix.writer == matlab && matrix.cols == 1;  // it has no 1-D arrays
    }
    return array;
}

}  // namespace lusolve
