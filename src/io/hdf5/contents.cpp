#include "io/hdf5/contents.hpp"

#include <algorithm>

#include "io/hdf5/attributes.hpp"

namespace lusolve {
namespace hdf5 {
namespace {

/// Collects the members of a file, as their writer shows them.
class Lister {
public:
    explicit Lister(const Library& library) : library_(library) {}

    std::vector<Member> list(hid_t file) && {
        const auto visit = [](hid_t root, const char* name, const H5L_info_t* link,
                              void* self) noexcept -> herr_t {
            auto& lister = *static_cast<Lister*>(self);
            try {
                if (link->type == H5L_TYPE_HARD) lister.add(root, std::string("/") + name);
                return 0;
            } catch (...) {
                lister.trouble_ = std::current_exception();
                return 1;  // stop
            }
        };
        library_.check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, this));
        if (trouble_) std::rethrow_exception(trouble_);
        return std::move(members_);
    }

private:
    void add(hid_t root, const std::string& name) {
        // MATLAB's cells and objects, and the parts of a sparse matrix.
        if (name.starts_with("/#") || (!sparse_.empty() && name.starts_with(sparse_))) return;
        const Id object = library_.own(H5Oopen(root, name.c_str(), H5P_DEFAULT));
        if (H5Iget_type(object) == H5I_DATASET) {
            Member& member = members_.emplace_back(Member{name, shape_of(object)});
            member.kind = kind_of(library_, object);
            if (is_from_matlab(library_, object)) std::ranges::reverse(member.shape);
        } else if (const auto rows = matlab_sparse_rows(library_, object)) {
            const Shape starts = shape_of(library_.own(H5Oopen(object, "jc", H5P_DEFAULT)));
            members_.push_back({name, {*rows, count_entries(starts).value_or(1) - 1}});
            sparse_ = name + "/";
        }
    }

    const Library& library_;
    std::vector<Member> members_;
    std::string sparse_;
    std::exception_ptr trouble_;
};

}  // namespace

Shape shape_of(hid_t dataset) {
    const Id space(H5Dget_space(dataset));
    std::vector<hsize_t> extents(std::max(H5Sget_simple_extent_ndims(space), 0));
    H5Sget_simple_extent_dims(space, extents.data(), nullptr);
    return {extents.begin(), extents.end()};
}

Id find_dataset(const Library& library, hid_t file, const MatrixPath& path) {
    Id object(H5Oopen(file, path.dataset.c_str(), H5P_DEFAULT));
    if (object.is_valid() && H5Iget_type(object) == H5I_DATASET) return object;
    if (!object.is_valid()) library.refuse_newer_format();
    if (!object.is_valid() && H5Lexists(file, path.dataset.c_str(), H5P_DEFAULT) > 0) {
        throw library.error("it is damaged, or is a link that leads nowhere");
    }
    throw library.error("{}; {}",
                        object.is_valid() ? "this is a group, not a dataset" : "no such dataset",
                        list_members(Lister(library).list(file)));
}

}  // namespace hdf5

std::vector<Member> members_of_hdf5(const std::filesystem::path& file) {
    const hdf5::Library library(file.string(), "read");
    return hdf5::Lister(library).list(library.open(file, H5F_ACC_RDONLY));
}

FoundMatrix find_matrix(const MatrixPath& path) {
    const hdf5::Library library(path.text(), "read");
    const hdf5::Id file = library.open(path.file, H5F_ACC_RDONLY);
    FoundMatrix found{path};
    if (!path.names_dataset()) {
        const std::vector<Member> members = hdf5::Lister(library).list(file);
        const auto only = only_matrix(members);
        if (!only) {
            throw library.error("this is an HDF5 file; name a dataset in it, as in {}:/A; {}",
                                path.file.string(), list_members(members));
        }
        found.path.dataset = members[*only].name;
    }
    const hdf5::Id object(H5Oopen(file, found.path.dataset.c_str(), H5P_DEFAULT));
    if (object.is_valid() && H5Iget_type(object) == H5I_GROUP) {
        found.sparse_rows = hdf5::matlab_sparse_rows(library, object);
        found.has_entries = H5Lexists(object, "ir", H5P_DEFAULT) > 0;
    }
    return found;
}

}  // namespace lusolve
