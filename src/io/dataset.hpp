#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "io/file_stamp.hpp"
#include "io/input_file.hpp"
#include "io/matrix_path.hpp"
#include "io/stored_array.hpp"

/// All that needs the HDF5 library. In a build without it, the functions throw an error that says
/// so. Any thread may call them.
namespace lusolve {

constexpr std::string_view hdf5_magic = "\x89HDF\r\n\x1A\n";

/// Whether this build has HDF5.
bool has_hdf5();

/// A dataset or a raw file that holds entries of a virtual or an external dataset.
struct DatasetSource {
    MatrixPath path;

    /// Of its file, if HDF5 opens that by name, which it may do at any read.
    std::optional<FileStamp> stamp;

    bool is_missing = false;
};

/// A 1-D or 2-D dataset of numbers, open for reading.
class Dataset {
public:
    virtual ~Dataset() = default;

    /// Fills `entries` with a block, row by row, in `array.dtype`.
    virtual void read(Range rows, Range cols, std::byte* entries) const = 0;

    /// As HDF5 shows it, whatever order its attributes state.
    StoredArray array;

    /// The file that it lies in. That is not the one in its path if an external link leads to it.
    std::filesystem::path home;
    std::vector<DatasetSource> sources;

    /// The entries lie in that file just as `array` says, so that reading them needs no HDF5.
    bool is_plain = false;

    /// The rows and columns of the blocks that the file stores together.
    std::array<Index, 2> chunk{1, 1};
};

/// If `path` names no dataset of its file, the error lists those that there are.
std::unique_ptr<Dataset> open_dataset(const MatrixPath& path);

/// Whether both lead to one object, through whatever links. False if either leads nowhere.
bool same_dataset(const MatrixPath& a, const MatrixPath& b);

/// The datasets and files that may hold the entries of a virtual, external or linked dataset.
std::vector<MatrixPath> sources_of(const MatrixPath& path);

/// Throws unless a dataset can be put at `path` at no loss but that of an older dataset there.
/// An empty or absent file passes.
void check_dataset_place(const MatrixPath& path);

/// Makes room for a matrix in `copy`, which is a private copy of the file of `path`, or empty.
/// Returns the offset at which the caller must write the entries, in `matrix.order`.
Index place_dataset(const MatrixPath& path, const std::filesystem::path& copy,
                    const MatrixHeader& matrix);

}  // namespace lusolve
