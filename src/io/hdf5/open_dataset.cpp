#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "io/dataset.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/library.hpp"
#include "io/hdf5/sources.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace hdf5 {
namespace {

constexpr std::size_t max_listed = 12;

std::vector<hsize_t> extents_of(hid_t dataset) {
    const Id space(H5Dget_space(dataset));
    std::vector<hsize_t> extents(std::max(H5Sget_simple_extent_ndims(space), 0));
    H5Sget_simple_extent_dims(space, extents.data(), nullptr);
    return extents;
}

/// For a message: "its datasets are /A (4x4), /step/b (4)".
std::string list_datasets(hid_t file) {
    std::vector<std::string> found;
    const auto visit = [](hid_t root, const char* name, const H5L_info_t* link,
                          void* list) -> herr_t {
        if (link->type != H5L_TYPE_HARD) return 0;
        const Id object(H5Oopen(root, name, H5P_DEFAULT));
        if (!object.is_valid() || H5Iget_type(object) != H5I_DATASET) return 0;
        auto& names = *static_cast<std::vector<std::string>*>(list);
        if (names.size() == max_listed) {
            names.emplace_back("and more");
            return 1;  // stop
        }
        const std::vector<hsize_t> extents = extents_of(object);
        names.push_back(extents.empty() ? fmt::format("/{} (scalar)", name)
                                        : fmt::format("/{} ({})", name, fmt::join(extents, "x")));
        return 0;
    };
    const bool whole = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &found) >= 0;
    if (found.empty()) return whole ? "the file has no datasets" : "the file is damaged";
    return fmt::format("the file has {}", fmt::join(found, ", "));
}

Id find_dataset(const Library& library, hid_t file, const MatrixPath& path) {
    if (!path.names_dataset()) {
        throw library.error("this is an HDF5 file; name a dataset in it, as in {}:/A; {}",
                            path.file.string(), list_datasets(file));
    }
    Id object(H5Oopen(file, path.dataset.c_str(), H5P_DEFAULT));
    if (object.is_valid() && H5Iget_type(object) == H5I_DATASET) return object;
    if (!object.is_valid() && H5Lexists(file, path.dataset.c_str(), H5P_DEFAULT) > 0) {
        throw library.error("it is damaged, or is a link that leads nowhere");
    }
    throw library.error("{}; {}",
                        object.is_valid() ? "this is a group, not a dataset" : "no such dataset",
                        list_datasets(file));
}

MatrixHeader shape_of(const Library& library, hid_t dataset) {
    const std::vector<hsize_t> extents = extents_of(dataset);
    if (extents.size() != 1 && extents.size() != 2) {
        throw library.error("the dataset has {} dimensions; a matrix has 1 or 2", extents.size());
    }
    const hsize_t cols = extents.size() == 2 ? extents[1] : 1;
    constexpr hsize_t limit = std::numeric_limits<Index>::max() / 16;
    if (cols > limit || extents[0] > limit / std::max<hsize_t>(cols, 1)) {
        throw library.error("a {} dataset is too large", fmt::join(extents, "x"));
    }
    return {.rows = Index(extents[0]),
            .cols = Index(cols),
            .is_vector = extents.size() == 1,
            .is_dataset = true};
}

std::string member_name(hid_t type, unsigned member) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, member),
                                                        H5free_memory);
    return name ? name.get() : "";
}

/// How a dataset's numbers reach memory without any rounding.
struct Numbers {
    NpyDtype dtype;
    Id memory_type;
};

/// Empty unless the compound has a real and an imaginary part, in either order, and nothing else.
std::optional<Numbers> complex_numbers(const Library& library, hid_t type) {
    if (H5Tget_nmembers(type) != 2) return std::nullopt;
    std::size_t size = 0;
    for (const unsigned member : {0U, 1U}) {
        const Id part = library.own(H5Tget_member_type(type, member));
        if (H5Tget_class(part) != H5T_FLOAT || H5Tget_size(part) > 8) return std::nullopt;
        size = std::max(size, H5Tget_size(part));
    }
    std::string real = member_name(type, 0);
    std::string imag = member_name(type, 1);
    if (lowercase(real).starts_with('i')) std::swap(real, imag);
    const std::string names = lowercase(real + " " + imag);
    if (names != "r i" && names != "re im" && names != "real imag") return std::nullopt;
    const NpyDtype dtype{'c', size <= 4 ? 8 : 16};
    return Numbers{dtype, library.memory_type(dtype, real, imag)};
}

Numbers numbers_of(const Library& library, hid_t type) {
    const H5T_class_t kind = H5Tget_class(type);
    const std::size_t size = H5Tget_size(type);
    const auto real = [&](char letter, std::size_t bytes) {
        const NpyDtype dtype{letter, Index(bytes)};
        return Numbers{dtype, library.memory_type(dtype)};
    };
    if (kind == H5T_FLOAT && size <= 8) return real('f', size <= 4 ? 4 : 8);
    if (kind == H5T_INTEGER && size <= 8) {
        return real(H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', std::bit_ceil(size));
    }
    if (kind == H5T_ENUM && H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "TRUE") >= 0) {
        return real('i', 1);  // h5py's bool
    }
    if (kind == H5T_COMPOUND) {
        if (auto pairs = complex_numbers(library, type)) return std::move(*pairs);
    }
    throw library.error(
        "unsupported type; a matrix holds integers or floats of up to 64 bits, or complex numbers "
        "as a compound of the floats r and i");
}

void require_filters(const Library& library, hid_t creation) {
    for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
        std::array<char, 64> name{};
        const H5Z_filter_t filter = library.check(H5Pget_filter2(
            creation, k, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr));
        if (H5Zfilter_avail(filter) > 0) continue;
        throw library.error(
            "it is stored with the filter {} (number {}), which this HDF5 lacks; set "
            "HDF5_PLUGIN_PATH to its plugin's folder, or save the dataset with gzip or "
            "uncompressed",
            excerpt(name.data()), filter);
    }
}

/// HDF5 would give the fill value for what is not there.
void require_entries(const Library& library, hid_t dataset,
                     const std::vector<DatasetSource>& sources) {
    if (is_unwritten(library, dataset)) {
        throw library.error("the dataset was created, but its entries were never written");
    }
    const auto missing = std::ranges::find_if(sources, &DatasetSource::is_missing);
    if (missing == sources.end()) return;
    throw library.error("it takes entries from {}, which is missing, unreadable or incomplete",
                        missing->path.text());
}

class OpenDataset final : public Dataset {
public:
    explicit OpenDataset(const MatrixPath& path) : name_(path.text()) {
        const Library library(name_, "read");
        file_ = library.open(path.file, H5F_ACC_RDONLY);
        dataset_ = find_dataset(library, file_, path);
        require_literal_numbers(library, dataset_);
        home = home_of(library, dataset_);
        sources = sources_of(library, dataset_);
        const Id stored_type = library.own(H5Dget_type(dataset_));
        numbers_ = numbers_of(library, stored_type);
        array = {shape_of(library, dataset_), numbers_.dtype};
        array.matrix.type = numbers_.dtype.natural_type();
        array.row_major = array.matrix.cols > 1;
        read_order(library, dataset_, array.matrix);

        const Id creation = library.own(H5Dget_create_plist(dataset_));
        require_filters(library, creation);
        require_entries(library, dataset_, sources);
        if (H5Pget_layout(creation) == H5D_CHUNKED) {
            prepare_for_chunks(library, creation, path);
            return;
        }
        chunk = {1, std::max<Index>(array.matrix.cols, 1)};
        const haddr_t offset = H5Dget_offset(dataset_);
        const hsize_t bytes = array.matrix.rows * array.matrix.cols * array.dtype.size;
        is_plain = H5Pget_layout(creation) == H5D_CONTIGUOUS &&
                   H5Pget_external_count(creation) == 0 && H5Dget_storage_size(dataset_) == bytes &&
                   bytes > 0 && offset != HADDR_UNDEF &&
                   H5Tequal(stored_type, numbers_.memory_type) > 0;
        if (is_plain) array.data_offset = Index(offset);
    }

    void read(Range rows, Range cols, std::byte* entries) const override {
        const Library library(name_, "read");
        const std::array first{hsize_t(rows.begin), hsize_t(cols.begin)};
        const std::array count{hsize_t(rows.size()), hsize_t(cols.size())};
        const Id in_file = library.own(H5Dget_space(dataset_));
        const Id in_memory =
            library.own(H5Screate_simple(array.matrix.is_vector ? 1 : 2, count.data(), nullptr));
        library.check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr,
                                          count.data(), nullptr));
        library.check(
            H5Dread(dataset_, numbers_.memory_type, in_memory, in_file, H5P_DEFAULT, entries));
    }

private:
    /// Opens the dataset again with a cache that holds a chunk, so that one that is read in many
    /// pieces is decompressed once.
    void prepare_for_chunks(const Library& library, hid_t creation, const MatrixPath& path) {
        std::array<hsize_t, 2> extents{1, 1};
        library.check(H5Pget_chunk(creation, 2, extents.data()));
        chunk = {std::max<Index>(Index(extents[0]), 1), std::max<Index>(Index(extents[1]), 1)};
        if (H5Pget_nfilters(creation) == 0) return;

        const std::size_t bytes = extents[0] * extents[1] * H5Tget_size(Id(H5Dget_type(dataset_)));
        const Id access = library.own(H5Pcreate(H5P_DATASET_ACCESS));
        library.check(H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, bytes,
                                         H5D_CHUNK_CACHE_W0_DEFAULT));
        dataset_ = Id();  // while it is open, it keeps its cache
        dataset_ = library.own(H5Dopen2(file_, path.dataset.c_str(), access));
    }

    std::string name_;
    Id file_;
    Id dataset_;
    Numbers numbers_;
};

}  // namespace
}  // namespace hdf5

std::unique_ptr<Dataset> open_dataset(const MatrixPath& path) {
    return std::make_unique<hdf5::OpenDataset>(path);
}

}  // namespace lusolve
