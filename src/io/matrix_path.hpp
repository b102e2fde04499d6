#pragma once

#include <filesystem>
#include <string>

namespace lusolve {

/// What the user's name for a matrix stands for: a file, or with `file.h5:/path` a dataset in one.
struct MatrixPath {
    /// Splits at the first ":/" that does not end the name of a folder, or else after ".h5" or
    /// ".hdf5" where a colon follows. The name of a file that exists is never split.
    explicit MatrixPath(const std::filesystem::path& name);

    bool names_dataset() const { return !dataset.empty(); }

    /// The same for all names that differ in links of the file system or in "..". Nothing need
    /// exist.
    std::string resolved() const;

    /// For messages.
    std::string text() const { return file.string() + (names_dataset() ? ":" : "") + dataset; }

    std::filesystem::path file;
    std::string
        dataset;  ///< Begins with "/", and has no empty or "." part. Empty if there is none.
};

/// Whether the name ends in .h5 or .hdf5, in any letter case.
bool has_hdf5_name(const std::filesystem::path& file);

}  // namespace lusolve
