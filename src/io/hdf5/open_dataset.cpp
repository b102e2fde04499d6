#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "io/dataset.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/contents.hpp"
#include "io/hdf5/library.hpp"
#include "io/hdf5/sources.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace hdf5 {
namespace {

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
#if H5_VERSION_GE(2, 0, 0)
    if (kind == H5T_COMPLEX && size <= 16) {
        const hid_t part = size <= 8 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
        return {{'c', size <= 8 ? 8 : 16}, library.own(H5Tcomplex_create(part))};
    }
#endif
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
        require_matlab_numbers(library, dataset_);
        home = home_of(library, dataset_);
        sources = sources_of(library, dataset_);
        const Id stored_type = library.own(H5Dget_type(dataset_));
        numbers_ = numbers_of(library, stored_type);
        read_shape(library);
        read_order(library, dataset_, array.matrix);

        const Id creation = library.own(H5Dget_create_plist(dataset_));
        packing = read_packing(library, dataset_, creation, array.dtype);
        array.matrix.type = packing.scales() ? ScalarType::d : array.dtype.natural_type();
        require_filters(library, creation);
        require_entries(library, dataset_, sources);
        if (H5Pget_layout(creation) == H5D_CHUNKED) {
            prepare_for_chunks(library, creation, path);
        } else if (!packing.applies() && H5Tequal(stored_type, numbers_.memory_type) > 0) {
            find_offset(creation);
        }

        Slice last_axes{Shape(shape.size()), {shape.size() - 1}};
        if (shape.size() > 1) last_axes.axes = {shape.size() - 2, shape.size() - 1};
        select(last_axes);
    }

    void select(const Slice& slice) override {
        slice_ = slice;
        MatrixHeader& matrix = array.matrix;
        matrix.is_vector = slice.axes.size() == 1;
        matrix.rows = shape[slice.axes.front()];
        matrix.cols = matrix.is_vector ? 1 : shape[slice.axes.back()];
        array.row_major = matrix.cols > 1;
        chunk = {1, std::max<Index>(matrix.cols, 1)};
        for (std::size_t k = 0; k < slice.axes.size() && !chunk_shape_.empty(); ++k) {
            chunk.at(k) = std::max<Index>(Index(chunk_shape_[slice.axes[k]]), 1);
        }
    }

    void read(Range rows, Range cols, std::byte* entries) const override {
        const Library library(name_, "read");
        std::vector<hsize_t> first(slice_.first.begin(), slice_.first.end());
        std::vector<hsize_t> count(first.size(), 1);
        for (std::size_t k = 0; k < slice_.axes.size(); ++k) {
            first[slice_.axes[k]] = (k == 0 ? rows : cols).begin;
            count[slice_.axes[k]] = (k == 0 ? rows : cols).size();
        }
        if (has_axis_of_parts_) {
            first.push_back(0);
            count.push_back(2);
        }
        const Id in_file = library.own(H5Dget_space(dataset_));
        const Id in_memory =
            library.own(H5Screate_simple(int(count.size()), count.data(), nullptr));
        library.check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr,
                                          count.data(), nullptr));
        library.check(
            H5Dread(dataset_, numbers_.memory_type, in_memory, in_file, H5P_DEFAULT, entries));
    }

private:
    void read_shape(const Library& library) {
        shape = shape_of(dataset_);
        if (!count_entries(shape)) {
            throw library.error("a {} dataset is too large", text_of_shape(shape));
        }
        array = {.matrix = {.is_dataset = true}, .dtype = numbers_.dtype};
        has_axis_of_parts_ = array.dtype.kind != 'c' && has_axis_of_parts(library, dataset_);
        if (has_axis_of_parts_) {
            if (array.dtype.kind != 'f' || shape.empty() || shape.back() != 2) {
                throw library.error(
                    "its attribute `complex` is set, but it is not of floats with a last "
                    "dimension of 2");
            }
            shape.pop_back();
            array.dtype = {'c', 2 * array.dtype.size};
        }
        if (shape.empty()) throw library.error("the dataset has 0 dimensions; a matrix has 1 or 2");
    }

    void find_offset(hid_t creation) {
        const haddr_t address = H5Dget_offset(dataset_);
        const hsize_t bytes = count_entries(shape).value() * array.dtype.size;
        if (H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0 &&
            H5Dget_storage_size(dataset_) == bytes && bytes > 0 && address != HADDR_UNDEF) {
            offset = Index(address);
        }
    }

    /// Opens the dataset again with a cache that holds a chunk, so that one that is read in many
    /// pieces is decompressed once.
    void prepare_for_chunks(const Library& library, hid_t creation, const MatrixPath& path) {
        chunk_shape_.resize(shape.size() + 1, 1);
        library.check(H5Pget_chunk(creation, int(chunk_shape_.size()), chunk_shape_.data()));
        if (H5Pget_nfilters(creation) == 0) return;

        std::size_t bytes = H5Tget_size(Id(H5Dget_type(dataset_)));
        for (const hsize_t extent : chunk_shape_) bytes *= extent;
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
    bool has_axis_of_parts_ = false;
    std::vector<hsize_t> chunk_shape_;  ///< Empty unless it has chunks.
    Slice slice_;
};

}  // namespace
}  // namespace hdf5

std::unique_ptr<Dataset> open_dataset(const MatrixPath& path) {
    return std::make_unique<hdf5::OpenDataset>(path);
}

}  // namespace lusolve
