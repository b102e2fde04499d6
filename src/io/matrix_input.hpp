#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "comm/block_stream.hpp"
#include "io/matrix_file.hpp"

namespace lusolve {

/// An open matrix file or dataset. Each read, on each rank, gives entries of one and the same
/// matrix, or throws. It stays the same file even if another takes its name.
class MatrixInput {
public:
    using Progress = ReadProgress;

    /// Collective. Reads the header. Ranks that do not share one file read theirs through, and must
    /// find the same contents. The team must outlive this.
    MatrixInput(Team& team, const std::filesystem::path& path, Hints hints = {});

    const MatrixHeader& header() const { return header_of(file_); }

    /// Collective. Fills `slab` with this rank's rows of some of its local columns of a matrix that
    /// is laid out as `whole`. Each rank chooses its own columns, or none; reading is fastest if
    /// those of a process column agree. Text is parsed from its top at every call. `progress` is
    /// called from the body's thread.
    template <class T>
    void read_columns(Engine& engine, const Layout& whole, Range local_columns, View<T> slab,
                      const Progress& progress = {}) const;

    /// Collective. Fills a matrix of the file's shape.
    template <class T>
    void read(Engine& engine, DeviceMatrix<T>& A, const Progress& progress = {}) const {
        if (!A.is_streamed()) {
            return read_columns(engine, A.layout(), {0, A.local().cols}, A.local(), progress);
        }
        const auto all = double(std::max<Index>(A.layout().cols.local_size(), 1));
        engine.call(Signature("streaming a file"), [&] {
            write_slabs(engine, A, [&](View<T> slab, Range held) {
                read_columns(engine, A.layout(), held, slab, [&](double done) {
                    if (progress) progress((double(held.begin) + done * double(held.size())) / all);
                });
            });
        });
    }

private:
    std::string name_;
    MatrixFile file_;
    std::optional<std::uint64_t> checksum_;  ///< Only if the file had a writer when it was opened.
};

}  // namespace lusolve
