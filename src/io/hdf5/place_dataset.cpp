#include <fcntl.h>

#include "io/dataset.hpp"
#include "io/descriptor.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/library.hpp"

namespace lusolve {
namespace hdf5 {
namespace {

bool has_contents(const std::filesystem::path& file) {
    std::error_code absent;
    return std::filesystem::file_size(file, absent) > 0 && !absent;
}

/// A file that HDF5 fails to close crashes the process at its exit. So this tries first whether the
/// file may grow by the matrix, and whether the disk has room for what describes that.
void try_room(const MatrixPath& path, const std::filesystem::path& copy,
              const MatrixHeader& matrix) {
    constexpr Index description = 32 * KiB;
    const std::uintmax_t size = std::filesystem::file_size(copy);
    const Index end = Index(size) + matrix.rows * matrix.cols * NpyDtype::of(matrix.type).size;
    const Descriptor file(::open(copy.c_str(), O_WRONLY | O_CLOEXEC));
    const int code = file.is_open() ? ::posix_fallocate(file.get(), end, description) : errno;
    if (code != 0) {
        throw failure(Status::resource, "{}: cannot write: {}", path.text(), describe_errno(code));
    }
    std::filesystem::resize_file(copy, size);
}

/// Whether there is a dataset at `path` already. Throws if anything else is in the way.
bool find_older_dataset(const Library& library, hid_t file, const MatrixPath& path) {
    // Following a link to another file would change that file in place.
    const Id within_file = library.own(H5Pcreate(H5P_LINK_ACCESS));
    const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                           void*) -> herr_t { return -1; };
    library.check(H5Pset_elink_cb(within_file, refuse, nullptr));

    for (std::size_t end = 0; end != std::string::npos;) {
        end = path.dataset.find('/', end + 1);
        const std::string part = path.dataset.substr(0, end);
        if (library.check(H5Lexists(file, part.c_str(), within_file)) == 0) return false;
        const Id object(H5Oopen(file, part.c_str(), within_file));
        if (!object.is_valid()) {
            throw library.error("cannot write: {} is a link that leads nowhere or out of the file",
                                part);
        }
        const bool is_last = end == std::string::npos;
        if (H5Iget_type(object) != (is_last ? H5I_DATASET : H5I_GROUP)) {
            throw library.error("cannot write: {} is not a {}, and would be lost", part,
                                is_last ? "dataset" : "group");
        }
    }
    return true;
}

/// Returns the offset of its entries, for which it only takes room.
Index create_dataset(const Library& library, hid_t file, const std::string& name,
                     const MatrixHeader& matrix) {
    const bool is_for_matlab = matrix.writer == matlab;
    const Id linking = library.own(H5Pcreate(H5P_LINK_CREATE));
    library.check(H5Pset_create_intermediate_group(linking, 1));
    library.check(H5Pset_char_encoding(linking, H5T_CSET_UTF8));
    const Id creation = library.own(H5Pcreate(H5P_DATASET_CREATE));
    library.check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    library.check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    library.check(H5Pset_obj_track_times(creation, false));

    const StorageOrder order = matrix.order.value_or(StorageOrder::c);
    std::array extents{hsize_t(matrix.rows), hsize_t(matrix.cols)};
    if (order == StorageOrder::fortran && !matrix.is_vector) std::swap(extents[0], extents[1]);
    const Id space =
        library.own(H5Screate_simple(matrix.is_vector ? 1 : 2, extents.data(), nullptr));
    const NpyDtype dtype = NpyDtype::of(matrix.type);
    const Id type =
        is_for_matlab ? library.memory_type(dtype, "real", "imag") : library.memory_type(dtype);
    const Id dataset =
        library.own(H5Dcreate2(file, name.c_str(), type, space, linking, creation, H5P_DEFAULT));
    write_order(library, dataset, order);
    if (is_for_matlab) write_matlab_class(library, dataset, matrix.type);
    return matrix.rows * matrix.cols == 0 ? 0 : library.check(Index(H5Dget_offset(dataset)));
}

}  // namespace
}  // namespace hdf5

void check_dataset_place(const MatrixPath& path) {
    if (!hdf5::has_contents(path.file)) return;
    const hdf5::Library library(path.text(), "write");
    hdf5::find_older_dataset(library, library.open(path.file, H5F_ACC_RDONLY), path);
}

Index place_dataset(const MatrixPath& path, const std::filesystem::path& copy,
                    const MatrixHeader& matrix) {
    hdf5::try_room(path, copy, matrix);
    const hdf5::Library library(path.text(), "write");
    hdf5::Id file =
        hdf5::has_contents(copy)
            ? library.open(copy, H5F_ACC_RDWR)
            : library.own(H5Fcreate(copy.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    if (hdf5::find_older_dataset(library, file, path)) {
        library.check(H5Ldelete(file, path.dataset.c_str(), H5P_DEFAULT));
    }
    const Index offset = hdf5::create_dataset(library, file, path.dataset, matrix);
    library.check(H5Fclose(file.release()));
    return offset;
}

Index place_matlab_variable(const MatrixPath& path, const std::string& name,
                            const std::filesystem::path& copy, const MatrixHeader& matrix) {
    hdf5::try_room(path, copy, matrix);
    const hdf5::Library library(path.text(), "write");
    const hdf5::Id creation = library.own(H5Pcreate(H5P_FILE_CREATE));
    library.check(H5Pset_userblock(creation, 512));
    hdf5::Id file = library.own(H5Fcreate(copy.c_str(), H5F_ACC_TRUNC, creation, H5P_DEFAULT));
    const MatrixHeader variable{matrix.rows, matrix.cols,           matrix.type, false,
                                true,        StorageOrder::fortran, matlab};
    const Index offset = hdf5::create_dataset(library, file, name, variable);
    library.check(H5Fclose(file.release()));
    return offset;
}

}  // namespace lusolve
