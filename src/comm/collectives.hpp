#pragma once

#include "comm/context.hpp"

/// Collectives on views of device memory, queued on a lane. For bodies.
namespace lusolve {

/// The room that a packed view takes. Its columns stay aligned for GEMM.
constexpr Index packed_size(Index rows, Index cols) {
    return round_up(rows, 4) * cols;
}

template <class T>
View<T> packed_view(T* buffer, Index rows, Index cols) {
    return {buffer, rows, cols, std::max<Index>(packed_size(rows, 1), 1)};
}

/// Returns what `block` holds on `root`: there the block itself, elsewhere a copy in `buffer`.
/// Elsewhere only the block's shape matters. Alone in its scope, a rank needs no buffer.
template <class T>
View<const T> share(Context& context, Lane lane, Scope scope, int root, ConstView<T> block,
                    T* buffer) {
    if (context.grid().size(scope) == 1) return block;
    const bool is_root = context.grid().position(scope) == root;
    const View<T> packed = packed_view(buffer, block.rows, block.cols);
    if (is_root) context.queue(lane).copy(block, packed);
    context.broadcast(lane, scope, root, packed.bytes());
    return is_root ? block : packed;
}

/// Moves the sum of a process row's `part`s to `root`, and leaves zeros elsewhere. The order of
/// the additions is fixed. `buffer` holds one packed part.
template <class T>
void collect_sum(Context& context, Lane lane, int root, View<T> part, T* buffer) {
    const int size = context.grid().size(Scope::row);
    const int node = (context.grid().position(Scope::row) - root + size) % size;
    const View<T> packed = packed_view(buffer, part.rows, part.cols);
    Queue& queue = context.queue(lane);
    for (int stride = 1; stride < size && node % stride == 0; stride *= 2) {
        Transfer transfer;
        if (node % (2 * stride) != 0) {
            queue.copy(part, packed);
            queue.zero(part);
            transfer.send((node - stride + root) % size, packed.bytes());
            context.exchange(lane, Scope::row, transfer);
        } else if (node + stride < size) {
            transfer.receive((node + stride + root) % size, packed.bytes());
            context.exchange(lane, Scope::row, transfer);
            context.kernels<T>().add(queue, packed, part);
        }
    }
}

}  // namespace lusolve
