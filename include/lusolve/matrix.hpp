#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "lusolve/assembly.hpp"
#include "lusolve/context.hpp"
#include "lusolve/files.hpp"

namespace lusolve {

namespace detail {
class MatrixState;
}

enum class Location : std::uint8_t {
    host,
    device,  ///< On `Context::gpu()`.
};

/// A matrix that is spread over the ranks of a context. Each rank stores its entries as one
/// column-major array, in the order of their global indices, as ScaLAPACK does.
///
/// Every function takes matrices in any distribution and location, and moves data as needed. A
/// matrix that a failed call was writing is undefined.
template <class T>
class LUSOLVE_API Matrix {
public:
    /// Collective. Zeros, in the back end's memory on `Context::computing_grid()`.
    Matrix(Context& context, Index rows, Index cols, const Distribution& distribution = {});

    /// The caller's own array, on `Context::grid()`. It must last for as long as it is used. The
    /// arguments are checked by the first collective function that is given the matrix.
    static Matrix wrap(Context& context, Index rows, Index cols, const Distribution& distribution,
                       T* local, Index ld, Location location = Location::host);

    /// Collective. What a file holds, in any format that the program reads.
    static Matrix load(Context& context, const std::string& path, const FileOptions& options = {});

    Matrix(Matrix&& other) noexcept;
    Matrix& operator=(Matrix&& other) noexcept;
    ~Matrix();

    /// The `rows` x `cols` entries from (`row`, `col`) on, which need not begin a block. The result
    /// shares this matrix's storage and keeps it alive. It too is checked when it is used.
    Matrix submatrix(Index row, Index col, Index rows, Index cols);

    Index rows() const;
    Index cols() const;

    /// With the blocks that were chosen. For a sub-matrix, that of the whole.
    Distribution distribution() const;

    /// Collective. Sets entry (i, j) to `entry(i, j)`, which each rank calls for what it holds.
    void fill(const std::function<T(Index, Index)>& entry);

    /// Collective. The same by blocks, which begin as zeros. Each is uploaded while the next is
    /// filled.
    void fill_blocks(const BlockFunction<T>& fill, const FillOptions& options = {});

    /// Collective, for a matrix on the GPUs. Each rank that holds entries calls `fill` once, with
    /// all of them as zeros, `Context::gpu()` current and the context's stream, and waits for what
    /// it queues there.
    void fill_on_device(const DeviceFunction<T>& fill);

    /// Collective. Each rank calls `add_blocks` once, which adds any blocks to the matrix. They are
    /// sent on in bounded memory. The same blocks from each rank, in the same order, give the same
    /// bits. Only the time between two blocks counts against the timeout.
    void assemble(const std::function<void(Assembler<T>&)>& add_blocks);

    /// Collective.
    void zero();

    /// Collective. The two have one shape, and do not overlap.
    void copy_from(const Matrix& other);

    /// Collective. From and to a column-major host array, which only rank `root` needs to give.
    void scatter(const T* whole, Index ld, int root = 0);
    void gather(T* whole, Index ld, int root = 0) const;

    /// Collective. From a file of this matrix's shape, which a raw one is taken to have.
    void load_from(const std::string& path, const FileOptions& options = {});

    /// Collective. The name's ending chooses the format. The file appears whole or not at all.
    void save(const std::string& path, const FileOptions& options = {}) const;

    /// This rank's entries: local (i, j) is at `data()[i + j * ld()]`.
    T* data();
    const T* data() const;
    Index ld() const;
    Location location() const;
    Index local_rows() const;
    Index local_cols() const;

    Index global_row(Index local) const;
    Index global_col(Index local) const;

    /// Nothing if this rank does not hold that row or column.
    std::optional<Index> local_row(Index global) const;
    std::optional<Index> local_col(Index global) const;

private:
    friend struct detail::Access;
    explicit Matrix(std::shared_ptr<detail::MatrixState> state);

    std::shared_ptr<detail::MatrixState> state_;
};

/// Collective over `context`, which has all ranks of the two matrices' own contexts (GEMR2D). A
/// rank gives null for a matrix whose context it is not in. The two have one shape.
template <class T>
LUSOLVE_API void copy_between(Context& context, const Matrix<T>* from, Matrix<T>* to);

}  // namespace lusolve
