#include "device/cuda/split_product.hpp"

#include <algorithm>
#include <bit>

#include "device/cuda/split.hpp"

namespace lusolve {

template <class T>
bool subtract_split_product(cudaStream_t stream, const gpu::Limits& limits, View<const T> A,
                            View<const T> B, View<T> C, std::span<std::byte> scratch) {
    const Index least = limits.least_split_depth;
    if (std::min({C.rows, C.cols, A.cols}) < least || C.rows * C.cols < 16 * least * least) {
        return false;
    }
    scratch = scratch.subspan(
        std::min(-std::bit_cast<std::uintptr_t>(scratch.data()) % 128, scratch.size()));
    const Index line_bytes = gpu::SplitOperand::line_bytes(parts_of<T> * A.cols);
    const Index room = std::ssize(scratch) / line_bytes;
    if (room < 2 * gpu::split_tile_cols) return false;

    // Whichever operand needs less than half the room leaves the rest to the other.
    const Index all_rows = round_up(parts_of<T> * C.rows, gpu::split_tile_rows);
    const Index width =
        even_piece(C.cols, std::max(room / 2, room - all_rows), gpu::split_tile_cols);
    const Index height = even_piece(all_rows, room - width, gpu::split_tile_rows) / parts_of<T>;
    const auto subtract =
        limits.has_warpgroups ? gpu::subtract_by_warpgroups : gpu::subtract_by_warps;
    for_each_piece({0, C.cols}, width, [&](Range columns) {
        const gpu::SplitOperand right =
            gpu::split_columns(stream, real_view(B.column_range(columns)), scratch.data());
        for_each_piece({0, C.rows}, height, [&](Range rows) {
            const gpu::SplitOperand left =
                gpu::split_rows(stream, A.row_range(rows), &scratch[width * line_bytes]);
            subtract(stream, left, right, real_view(C.block(rows, columns)));
        });
    });
    return true;
}

#define INSTANTIATE(T)                                                                    \
    template bool subtract_split_product(cudaStream_t, const gpu::Limits&, View<const T>, \
                                         View<const T>, View<T>, std::span<std::byte>);
INSTANTIATE(float)
INSTANTIATE(std::complex<float>)
#undef INSTANTIATE

}  // namespace lusolve
