#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace lusolve {

/// What the user's name for a matrix stands for: a file, with `file:name` an array in one, and
/// with `[3]` after either a slice of it.
struct MatrixPath {
    /// Splits at the first colon that comes before a slash (unless it ends the name of a folder),
    /// after the usual ending of a container, or after the name of a file that exists. The name of
    /// a file that exists is never split.
    explicit MatrixPath(const std::filesystem::path& name);

    bool names_dataset() const { return !dataset.empty(); }

    /// `dataset` as formats without groups have it.
    std::string_view member() const {
        return std::string_view(dataset).substr(names_dataset() ? 1 : 0);
    }

    /// The same for all names that one output could replace: those that differ in links of the file
    /// system, in "..", in the slice, or in the variable of a .mat file. Nothing need exist.
    std::string resolved() const;

    /// For messages.
    std::string text() const;

    std::filesystem::path file;
    std::string
        dataset;        ///< Begins with "/", and has no empty or "." part. Empty if there is none.
    std::string slice;  ///< With its brackets. Empty if there is none.

private:
    bool has_slash_ = true;  ///< After the colon, as the user wrote it.
};

/// Whether the name ends in .h5 or .hdf5, in any letter case.
bool has_hdf5_name(const std::filesystem::path& file);

}  // namespace lusolve
