#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "io/atomic_file.hpp"
#include "io/input_file.hpp"
#include "io/matrix_header.hpp"
#include "io/matrix_path.hpp"

namespace lusolve {

/// A dataset that appears in its file whole or not at all. HDF5 cannot change a file atomically,
/// so the dataset is added to a hidden copy, which then takes the file's place.
class DatasetOutput {
public:
    /// Copies the file, if there is one. Calls `pulse`, which may throw, every few MiB.
    DatasetOutput(MatrixPath path, const MatrixHeader& matrix, std::function<void()> pulse);

    /// Takes the entries, in the matrix's order, and is then finished.
    AtomicFile& file() { return *draft_.file; }

    /// Of the entries in that file.
    Index offset() const { return draft_.offset; }

    /// If another run has replaced the file since it was copied, moves the dataset into a copy of
    /// the new one first, so that the datasets of both runs survive.
    void commit();

    /// Throws what the constructor would, short of a full disk, and leaves nothing behind.
    static void check_writable(const MatrixPath& path);

private:
    struct Draft {
        std::optional<InputFile> older;  ///< Keeps HDF5's writers out.
        std::unique_ptr<AtomicFile> file;
        Index offset = 0;  ///< Of the entries.
    };

    Draft new_draft() const;
    bool is_current() const;
    void copy_bytes(const InputFile& from, Range bytes, AtomicFile& to) const;

    MatrixPath path_;
    MatrixHeader matrix_;
    std::function<void()> pulse_;
    Draft draft_;
};

}  // namespace lusolve
