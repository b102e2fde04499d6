#include "api/layouts.hpp"

namespace lusolve::detail {
namespace {

/// Below these, to move the matrix costs less than the many small steps would.
constexpr Index smallest_gpu_block = 128;
constexpr Index smallest_cpu_block = 16;

/// Blocks this many times the good size leave some ranks idle for much of the time.
constexpr Index too_coarse = 8;

/// A's own block size, if that is worth keeping. On one process it means nothing, unless the
/// caller chose it for storage that the library made.
std::optional<Index> own_block(const MatrixState& A, Index good, bool spare_a_copy) {
    const auto [rows, cols] = A.layout();
    if (A.is_owned()) return rows.block;
    if (rows.procs == 1 && cols.procs == 1) return std::nullopt;
    const Index block = rows.procs > 1 ? rows.block : cols.block;
    if (block < (A.context()->on_gpus() ? smallest_gpu_block : smallest_cpu_block)) {
        return std::nullopt;
    }
    if (block >= too_coarse * good && !spare_a_copy) return std::nullopt;
    return block;
}

/// In blocks of `block`, from the process that has A's first entry if A then fits.
Layout in_blocks(const MatrixState& A, Index block) {
    const Engine& engine = A.context()->engine();
    const Spread& spread = A.spread();
    const Layout own =
        engine.layout(A.rows(), A.cols(), block, spread.rows.owner(0), spread.cols.owner(0));
    return A.fits(own) ? own : engine.layout(A.rows(), A.cols(), block);
}

}  // namespace

Layout factoring_layout(const MatrixState& A, Index block, bool spare_a_copy) {
    if (block < 0) {
        throw failure(Status::invalid_input, "the block size is {}; use 0 to have it chosen",
                      block);
    }
    if (block > 0) return in_blocks(A, block);
    const Index good = A.context()->good_block(A.rows());
    if (const auto kept = own_block(A, good, spare_a_copy)) {
        const Layout own = in_blocks(A, *kept);
        if (A.fits(own)) return own;
    }
    return in_blocks(A, good);
}

Layout solving_layout(const Layout& A, const MatrixState& B) {
    const std::optional<Axis> columns = B.spread().cols.as_axis();
    if (A.cols.procs > 1 && columns && B.fits({A.rows, *columns})) {
        return {A.rows, *columns};
    }
    return A.with_columns(B.cols());
}

Layout layout_above(const Layout& C, const MatrixState& B) {
    const std::optional<Axis> rows = B.spread().rows.as_axis();
    if (rows && B.fits({*rows, C.cols})) return {*rows, C.cols};
    return {B.context()->engine().layout(B.rows(), 0, B.context()->good_block(B.rows())).rows,
            C.cols};
}

}  // namespace lusolve::detail
