#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "comm/device_matrix.hpp"
#include "grid/factor_details.hpp"
#include "io/atomic_file.hpp"
#include "io/factor_header.hpp"
#include "io/input_file.hpp"

/// Saved factors, in a file that does not depend on the grid, the blocks or the back end.
/// docs/formats.md has its layout. `progress` is told the fraction that is done, from the body's
/// thread.
namespace lusolve {

/// A file of factors that appears under its name only on `commit`. All ranks write it.
class FactorOutput {
public:
    /// Collective. Refuses a path that cannot be written, or that only some ranks see.
    FactorOutput(Team& team, std::filesystem::path path);

    /// Runs work on the ranks that compute, where that needs the help of the others.
    using Dispatch = std::function<void(const std::function<void()>&)>;

    /// Collective. Writes a hidden file, which a failure or the destructor removes. Rank 0
    /// computes, and only ranks that do need the `details`.
    template <class T>
    void write(Engine& engine, const DeviceMatrix<T>& LU, const FactorDetails& details,
               const std::function<void(double)>& progress = {}, const Dispatch& dispatch = {});

    /// Collective. Puts what was written under the name.
    void commit();

private:
    std::unique_ptr<AtomicFile> begin(std::string_view call, Index bytes) const;

    Team& team_;
    std::filesystem::path path_;
    std::unique_ptr<AtomicFile> file_;
};

/// An open file of factors. It stays the same file even if another takes its name.
class FactorInput {
public:
    /// Collective. Reads and checks all but the entries. Every rank must find the same factors.
    FactorInput(Team& team, const std::filesystem::path& path);

    Index n() const { return header_.n; }
    ScalarType type() const { return header_.type; }
    const FactorDetails& details() const { return header_.details; }

    /// Collective. Fills an n x n matrix of the file's type, or of the complex type of its
    /// precision. Throws if any column fails its checksum.
    template <class T>
    void read(Engine& engine, DeviceMatrix<T>& LU,
              const std::function<void(double)>& progress = {}) const;

private:
    InputFile file_;
    FactorHeader header_;
};

}  // namespace lusolve
