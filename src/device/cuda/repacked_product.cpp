#include "device/cuda/repacked_product.hpp"

#include <algorithm>

#include "device/cuda/cublas.hpp"

namespace lusolve {
namespace {

/// Pieces are whole tiles of cuBLAS's kernels.
constexpr Index tile = 128;

/// Added to leading dimensions, which would otherwise put a row into one set of the cache.
constexpr Index skew = 16;

}  // namespace

template <class T>
bool subtract_repacked_product(CudaQueue& queue, const gpu::Limits& limits, View<const T> A,
                               View<const T> B, View<T> C, std::span<T> scratch) {
    const Index depth = A.cols;
    const Index rows_worth = is_complex<T> ? C.rows : C.rows / 4;  // real products gain less
    if (std::min({rows_worth, 4 * C.cols, 16 * depth}) < limits.least_repacked_rows) return false;
    const Index room = std::ssize(scratch) / depth / parts_of<T> - 2 * skew;  // in columns of B
    if (room < std::max(limits.least_repacked_rows / 4, 2 * tile)) return false;

    const Index width = even_piece(C.cols, room, tile);
    const Index height = is_complex<T> ? even_piece(C.rows, room / 2, tile) : C.rows;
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

#define INSTANTIATE(T)                                                                     \
    template bool subtract_repacked_product(CudaQueue&, const gpu::Limits&, View<const T>, \
                                            View<const T>, View<T>, std::span<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
