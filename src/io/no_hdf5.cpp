#include "io/dataset.hpp"

namespace lusolve {
namespace {

Error hdf5_is_missing(const MatrixPath& path) {
    return failure(Status::invalid_input,
                   "{}: this build of lusolve has no HDF5; install it (on Debian, libhdf5-dev) and "
                   "build again, or use .npy",
                   path.text());
}

}  // namespace

bool has_hdf5() {
    return false;
}

void prepare_hdf5() {}

std::vector<Member> members_of_hdf5(const std::filesystem::path& file) {
    throw hdf5_is_missing(MatrixPath(file));
}

FoundMatrix find_matrix(const MatrixPath& path) {
    throw hdf5_is_missing(path);
}

std::unique_ptr<Dataset> open_dataset(const MatrixPath& path) {
    throw hdf5_is_missing(path);
}

bool same_dataset(const MatrixPath&, const MatrixPath&) {
    return false;
}

std::vector<MatrixPath> sources_of(const MatrixPath&) {
    return {};
}

void check_dataset_place(const MatrixPath& path) {
    throw hdf5_is_missing(path);
}

Index place_dataset(const MatrixPath& path, const std::filesystem::path&, const MatrixHeader&) {
    throw hdf5_is_missing(path);
}

Index place_matlab_variable(const MatrixPath& path, const std::string&,
                            const std::filesystem::path&, const MatrixHeader&) {
    throw hdf5_is_missing(path);
}

}  // namespace lusolve
