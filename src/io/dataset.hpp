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
#include "io/members.hpp"

/// All that needs the HDF5 library. In a build without it, the functions throw an error that says
/// so. Any thread may call them.
namespace lusolve {

constexpr std::string_view hdf5_magic = "\x89HDF\r\n\x1A\n";

/// Whether this build has HDF5.
bool has_hdf5();

/// For programs, before any thread. It changes HDF5 for the whole process.
void prepare_hdf5();

/// A dataset or a raw file that holds entries of a virtual or an external dataset.
struct DatasetSource {
    MatrixPath path;

    /// Of its file, if HDF5 opens that by name, which it may do at any read.
    std::optional<FileStamp> stamp;

    bool is_missing = false;
};

/// netCDF's conventions for numbers that stand for others.
struct Packing {
    double scale = 1;
    double offset = 0;
    std::vector<double> missing;  ///< Stored values that mark an entry as absent.

    bool scales() const { return scale != 1 || offset != 0; }
    bool applies() const { return scales() || !missing.empty(); }
};

/// A dataset of numbers, open for reading one matrix or vector in it at a time: at first the one
/// that its last two axes span.
class Dataset {
public:
    virtual ~Dataset() = default;

    virtual void select(const Slice& slice) = 0;

    /// Fills `entries` with a block of the slice, row by row, in `array.dtype` and still packed.
    virtual void read(Range rows, Range cols, std::byte* entries) const = 0;

    /// As HDF5 shows it, less an axis that holds real and imaginary parts.
    Shape shape;

    /// The slice as HDF5 shows it, whatever order the attributes state.
    StoredArray array;
    Packing packing;

    /// The file that it lies in. That is not the one in its path if an external link leads to it.
    std::filesystem::path home;
    std::vector<DatasetSource> sources;

    /// Where the entries begin in that file, if they lie there in a row and need no HDF5 to read.
    std::optional<Index> offset;

    /// The rows and columns of the blocks that the file stores together.
    std::array<Index, 2> chunk{1, 1};
};

/// HDF5 may begin after a block of other bytes, as in MATLAB's files: 512, 1024, 2048, and so on.
/// This works in any build.
bool holds_hdf5(const InputFile& file);

std::vector<Member> members_of_hdf5(const std::filesystem::path& file);

struct FoundMatrix {
    MatrixPath path;                     ///< With a dataset.
    std::optional<Index> sparse_rows{};  ///< If that is the group of a MATLAB sparse matrix.
    bool has_entries = false;            ///< Of such a one.
};

/// A path without a dataset stands for the only matrix of its file, or the error lists them.
FoundMatrix find_matrix(const MatrixPath& path);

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

/// The same for a MATLAB variable in the empty file `copy`, whose first 512 bytes it leaves free.
Index place_matlab_variable(const MatrixPath& path, const std::string& name,
                            const std::filesystem::path& copy, const MatrixHeader& matrix);

}  // namespace lusolve
