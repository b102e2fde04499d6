#include <bit>
#include <climits>
#include <functional>
#include <set>

#include "io/dataset.hpp"
#include "io/hdf5/library.hpp"

namespace lusolve {
namespace hdf5 {
namespace {

bool has_contents(const std::filesystem::path& file) {
    std::error_code absent;
    return std::filesystem::file_size(file, absent) > 0 && !absent;
}

/// Invalid if there is none. It keeps its file open.
Id object_at(const Library& library, const MatrixPath& path) {
    if (!has_contents(path.file)) return Id();
    const Id access = library.file_access();
    const Id linking = library.own(H5Pcreate(H5P_LINK_ACCESS));
    library.check(H5Pset_elink_fapl(linking, access));  // a file opens twice only in the same way
    const Id file(H5Fopen(path.file.c_str(), H5F_ACC_RDONLY, access));
    return Id(H5Oopen(file, path.dataset.c_str(), linking));
}

/// Tells apart the objects that are open at one time: their file's number, and their place in it.
auto identity_of(const Library& library, hid_t object) {
    H5O_info_t info{};
#if H5_VERSION_GE(1, 12, 0)
    library.check(H5Oget_info3(object, &info, H5O_INFO_BASIC));
    return std::pair(info.fileno, std::bit_cast<std::array<char, sizeof info.token>>(info.token));
#else
    library.check(H5Oget_info2(object, &info, H5O_INFO_BASIC));
    return std::pair(info.fileno, info.addr);
#endif
}

/// What HDF5 writes into a buffer and its size.
template <class Get>
std::string name_from(const Library& library, const Get& get) {
    std::array<char, PATH_MAX> name{};
    library.check(get(name.data(), name.size() - 1));
    return name.data();
}

/// HDF5 looks for a source beside the file that names it, or from the working directory.
std::vector<MatrixPath> direct_sources(const Library& library, const MatrixPath& path) {
    const Id dataset = object_at(library, path);
    if (!dataset.is_valid() || H5Iget_type(dataset) != H5I_DATASET) return {};
    const Id creation = library.own(H5Dget_create_plist(dataset));
    const std::filesystem::path home =
        name_from(library, std::bind_front(H5Fget_name, hid_t{dataset}));

    std::vector<MatrixPath> found;
    const auto add = [&](const std::string& file, const std::string& within) {
        found.emplace_back(file + within);
        found.emplace_back((home.parent_path() / file).string() + within);
    };
    if (home != path.file) {  // an external link led there
        found.emplace_back(home.string() + ":" +
                           name_from(library, std::bind_front(H5Iget_name, hid_t{dataset})));
    }
    for (int k = 0; k < H5Pget_external_count(creation); ++k) {
        add(name_from(library,
                      [&](char* name, std::size_t size) {
                          return H5Pget_external(creation, k, size, name, nullptr, nullptr);
                      }),
            "");
    }
    if (H5Pget_layout(creation) != H5D_VIRTUAL) return found;
    std::size_t mappings = 0;
    library.check(H5Pget_virtual_count(creation, &mappings));
    for (std::size_t k = 0; k < mappings; ++k) {
        const std::string file =
            name_from(library, std::bind_front(H5Pget_virtual_filename, hid_t{creation}, k));
        add(file == "." ? home.string() : file,
            ":/" +
                name_from(library, std::bind_front(H5Pget_virtual_dsetname, hid_t{creation}, k)));
    }
    return found;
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
    const Id linking = library.own(H5Pcreate(H5P_LINK_CREATE));
    library.check(H5Pset_create_intermediate_group(linking, 1));
    library.check(H5Pset_char_encoding(linking, H5T_CSET_UTF8));
    const Id creation = library.own(H5Pcreate(H5P_DATASET_CREATE));
    library.check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    library.check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    library.check(H5Pset_obj_track_times(creation, false));

    const std::array extents{hsize_t(matrix.rows), hsize_t(matrix.cols)};
    const Id space =
        library.own(H5Screate_simple(matrix.is_vector ? 1 : 2, extents.data(), nullptr));
    const Id type = library.memory_type(NpyDtype::of(matrix.type));
    const Id dataset =
        library.own(H5Dcreate2(file, name.c_str(), type, space, linking, creation, H5P_DEFAULT));
    return matrix.rows * matrix.cols == 0 ? 0 : library.check(Index(H5Dget_offset(dataset)));
}

}  // namespace
}  // namespace hdf5

bool same_dataset(const MatrixPath& a, const MatrixPath& b) {
    const hdf5::Library library(a.text(), "read");
    const hdf5::Id first = hdf5::object_at(library, a);
    const hdf5::Id second = hdf5::object_at(library, b);
    return first.is_valid() && second.is_valid() &&
           hdf5::identity_of(library, first) == hdf5::identity_of(library, second);
}

std::vector<MatrixPath> sources_of(const MatrixPath& path) {
    const hdf5::Library library(path.text(), "read");
    std::vector<MatrixPath> found{path};
    std::set<std::string> seen{path.resolved()};
    for (std::size_t next = 0; next < found.size(); ++next) {
        if (!found[next].names_dataset()) continue;
        for (MatrixPath& source : hdf5::direct_sources(library, found[next])) {
            if (seen.insert(source.resolved()).second) found.push_back(std::move(source));
        }
    }
    found.erase(found.begin());
    return found;
}

void check_dataset_place(const MatrixPath& path) {
    if (!hdf5::has_contents(path.file)) return;
    const hdf5::Library library(path.text(), "write");
    hdf5::find_older_dataset(library, library.open(path.file, H5F_ACC_RDONLY), path);
}

Index place_dataset(const MatrixPath& path, const std::filesystem::path& copy,
                    const MatrixHeader& matrix) {
    const hdf5::Library library(path.text(), "write");
    hdf5::Id file = hdf5::has_contents(copy)
                        ? library.open(copy, H5F_ACC_RDWR)
                        : library.own(H5Fcreate(copy.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT,
                                                library.file_access()));
    if (hdf5::find_older_dataset(library, file, path)) {
        library.check(H5Ldelete(file, path.dataset.c_str(), H5P_DEFAULT));
    }
    const Index offset = hdf5::create_dataset(library, file, path.dataset, matrix);
    library.check(H5Fclose(file.release()));
    return offset;
}

}  // namespace lusolve
