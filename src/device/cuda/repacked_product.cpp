#include "device/cuda/repacked_product.hpp"

#include <algorithm>

#include "device/cuda/cublas.hpp"
#include "device/cuda/split.hpp"

namespace lusolve {
namespace {

/// Pieces are whole tiles of cuBLAS's kernels.
constexpr Index tile = 128;

/// Added to leading dimensions, which would otherwise put a row into one set of the cache.
constexpr Index skew = 16;

/// The length of the fewest equal pieces of `whole` that each fit `room`.
Index even_piece(Index whole, Index room) {
    const Index pieces = ceil_div(whole, room / tile * tile);
    return round_up(ceil_div(whole, pieces), tile);
}

}  // namespace

template <class T>
bool subtract_repacked_product(CudaQueue& queue, const gpu::Limits& limits, View<const T> A,
                               View<const T> B, View<T> C, std::span<T> scratch) {
    const Index depth = A.cols;
    const Index rows_worth = is_complex<T> ? C.rows : C.rows / 4;  // real products gain less
    if (std::min({rows_worth, 4 * C.cols, 16 * depth}) < limits.least_repacked_rows) return false;
    const Index room = std::ssize(scratch) / depth / parts_of<T> - 2 * skew;  // in columns of B
    if (room < std::max(limits.least_repacked_rows / 4, 2 * tile)) return false;

    const Index width = even_piece(C.cols, room);
    const Index height = is_complex<T> ? even_piece(C.rows, room / 2) : C.rows;
    for_each_piece({0, C.cols}, width, [&](Range columns) {
        const View<Real<T>> flipped{reinterpret_cast<Real<T>*>(scratch.data()), columns.size(),
                                    parts_of<T> * depth, width + skew};
        gpu::transpose(queue.stream(), real_view(B.column_range(columns)), flipped);
        for_each_piece({0, C.rows}, height, [&](Range rows) {
            View<const T> left = A.row_range(rows);
            if constexpr (is_complex<T>) {
                const View<T> doubled{&scratch[(width + skew) * depth], rows.size(), 2 * depth,
                                      height + skew / 2};
                gpu::interleave_with_i_times(queue.stream(), left, doubled);
                left = doubled;
            }
            cublas::subtract_product(queue.blas(), real_view(left), {flipped, Op::transpose},
                                     real_view(C.block(rows, columns)));
        });
    });
    return true;
}

template <class T>
bool subtract_split_product(CudaQueue& queue, const gpu::Limits& limits, View<const T> A,
                            View<const T> B, View<T> C, std::span<T> scratch) {
    if (std::min({C.rows, 4 * C.cols, 4 * A.cols}) <
        std::max<Index>(limits.least_repacked_rows / 8, 32)) {
        return false;
    }
    const Index depth = 3 * parts_of<T> * A.cols;
    const Index line = round_up(depth, 64);  // halves for a row of A or a column of B
    const Index room = static_cast<Index>(scratch.size_bytes() / sizeof(gpu::Half)) / line - 1;
    if (room < 4 * tile) return false;

    // cuBLAS has no fast kernel for sizes that are not multiples of 8.
    const Range ragged_rows{C.rows / 8 * 8, C.rows};
    const Range ragged_columns{C.cols / 8 * 8, C.cols};
    cublas::subtract_product(queue.blas(), A.row_range(ragged_rows), B, C.row_range(ragged_rows));
    C.rows = A.rows = ragged_rows.begin;
    cublas::subtract_product(queue.blas(), A, B.column_range(ragged_columns),
                             C.column_range(ragged_columns));
    C.cols = ragged_columns.begin;

    const Index width = even_piece(C.cols, room / 2);
    const Index height = even_piece(C.rows, (room - width) / parts_of<T>);
    // This product's blocks stay until it ends, so stream priority cannot get a panel past it.
    // Where the panel is what takes longest, the trailing update leaves it a quarter of the card.
    const bool makes_way = C.cols > A.cols && C.rows < 4 * limits.least_repacked_rows;
    const int multiprocessors = makes_way ? limits.multiprocessors * 3 / 4 : 0;
    auto* const scalars = reinterpret_cast<gpu::SplitScalars*>(scratch.data());
    gpu::Half* const halves = reinterpret_cast<gpu::Half*>(scratch.data()) + line;
    for_each_piece({0, C.cols}, width, [&](Range columns) {
        const View<gpu::Half> right{halves, depth, columns.size(), line};
        gpu::split_right(queue.stream(), real_view(B.column_range(columns)), right, scalars);
        for_each_piece({0, C.rows}, height, [&](Range rows) {
            const View<gpu::Half> left{halves + width * line, parts_of<T> * rows.size(), depth,
                                       parts_of<T> * height};
            gpu::split_left(queue.stream(), A.row_range(rows), left);
            queue.half_product().multiply(queue.blas(), queue.stream(), multiprocessors, scalars,
                                          left, right, real_view(C.block(rows, columns)));
        });
    });
    return true;
}

template bool subtract_split_product(CudaQueue&, const gpu::Limits&, View<const float>,
                                     View<const float>, View<float>, std::span<float>);
template bool subtract_split_product(CudaQueue&, const gpu::Limits&,
                                     View<const std::complex<float>>,
                                     View<const std::complex<float>>, View<std::complex<float>>,
                                     std::span<std::complex<float>>);

#define INSTANTIATE(T)                                                                     \
    template bool subtract_repacked_product(CudaQueue&, const gpu::Limits&, View<const T>, \
                                            View<const T>, View<T>, std::span<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
