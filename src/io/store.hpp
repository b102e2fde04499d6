#pragma once

#include <filesystem>
#include <memory>

#include "comm/device_matrix.hpp"
#include "io/atomic_file.hpp"
#include "io/dataset_output.hpp"
#include "io/file_format.hpp"

namespace lusolve {

/// A matrix file or dataset that appears under its name only on `commit`. All ranks write a large
/// binary one, if they share its folder. Otherwise rank 0 does, a tile at a time.
class MatrixOutput {
public:
    /// Collective. Refuses a path that cannot be written, or whose format is unknown. `order` is
    /// for a dataset.
    MatrixOutput(Team& team, std::filesystem::path path, StorageOrder order = StorageOrder::c);

    /// Throws if this build cannot write so large a matrix in that format.
    void check_size(const MatrixHeader& matrix) const;

    /// Collective. Writes X to a hidden file, which a failure or the destructor removes.
    template <class T>
    void write(Engine& engine, const DeviceMatrix<T>& X, bool is_vector = false);

    /// Collective. Puts what was written under the name.
    void commit();

private:
    /// On rank 0, one of the two.
    struct Written {
        std::unique_ptr<AtomicFile> file;
        std::unique_ptr<DatasetOutput> dataset;

        AtomicFile* hidden() const { return dataset ? &dataset->file() : file.get(); }
    };

    Team& team_;
    std::filesystem::path path_;
    StorageOrder order_;
    FileFormat format_{};
    Written written_;
};

}  // namespace lusolve
