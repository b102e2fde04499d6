#pragma once

#include "comm/engine.hpp"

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
View<const T> share(Engine& engine, Lane lane, Scope scope, int root, ConstView<T> block,
                    T* buffer) {
    if (engine.grid().size(scope) == 1) return block;
    const bool is_root = engine.grid().position(scope) == root;
    const View<T> packed = packed_view(buffer, block.rows, block.cols);
    if (is_root) engine.queue(lane).copy(block, packed);
    engine.broadcast(lane, scope, root, packed.bytes());
    return is_root ? block : packed;
}

/// Moves the sum of the `part`s in a scope to `root`, and leaves zeros elsewhere. The order of
/// the additions is fixed. `buffer` holds one packed part, and `add(from, to)` queues a sum.
template <class T, class Add>
void collect_sum(Engine& engine, Lane lane, Scope scope, int root, View<T> part, T* buffer,
                 const Add& add) {
    const int size = engine.grid().size(scope);
    const int node = (engine.grid().position(scope) - root + size) % size;
    const View<T> packed = packed_view(buffer, part.rows, part.cols);
    Queue& queue = engine.queue(lane);
    for (int stride = 1; stride < size && node % stride == 0; stride *= 2) {
        Transfer transfer;
        if (node % (2 * stride) != 0) {
            queue.copy(part, packed);
            queue.zero(part);
            transfer.send((node - stride + root) % size, packed.bytes());
            engine.exchange(lane, scope, transfer);
        } else if (node + stride < size) {
            transfer.receive((node + stride + root) % size, packed.bytes());
            engine.exchange(lane, scope, transfer);
            add(packed, part);
        }
    }
}

template <class T>
void collect_sum(Engine& engine, Lane lane, Scope scope, int root, View<T> part, T* buffer) {
    collect_sum(engine, lane, scope, root, part, buffer, [&](View<T> from, View<T> to) {
        engine.kernels<T>().add(engine.queue(lane), from, to);
    });
}

}  // namespace lusolve
