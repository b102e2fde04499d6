#include <algorithm>

#include "device/cuda/number.cuh"

namespace lusolve::gpu {
namespace {

constexpr int threads = 1024;
constexpr int batch = 4;  // loads in flight for each thread

/// Calls `write(e, read(e))` for e < count, with the reads of a batch ahead of its writes.
template <class Read, class Write>
__device__ void copy_in_batches(int count, Read read, Write write) {
    for (auto first = static_cast<int>(threadIdx.x); first < count; first += batch * threads) {
        decltype(read(0)) values[batch] = {};
#pragma unroll
        for (int i = 0; i < batch; ++i) {
            if (first + i * threads < count) values[i] = read(first + i * threads);
        }
#pragma unroll
        for (int i = 0; i < batch; ++i) {
            if (first + i * threads < count) write(first + i * threads, values[i]);
        }
    }
}

/// A block takes `group` columns at a time, and reads all their moving entries before it writes
/// any. It holds them in shared memory.
template <class N>
__global__ void __launch_bounds__(threads)
    move_rows_kernel(View<N> A, const Index* __restrict__ from, const Index* __restrict__ to,
                     unsigned moves, int group) {
    extern __shared__ Complex<double> shared[];
    N* const held = reinterpret_cast<N*>(shared);
    for (Index first = Index{blockIdx.x} * group; first < A.cols;
         first += Index{gridDim.x} * group) {
        const auto count = static_cast<int>(moves * min(Index{group}, A.cols - first));
        copy_in_batches(
            count, [&](unsigned e) { return A(from[e % moves], first + e / moves); },
            [&](unsigned e, N value) { held[e] = value; });
        __syncthreads();
        struct Delivery {
            Index row;
            N value;
        };
        copy_in_batches(
            count,
            [&](unsigned e) {
                return Delivery{to[e % moves], held[e]};
            },
            [&](unsigned e, Delivery item) { A(item.row, first + e / moves) = item.value; });
    }
}

/// Where most rows move, a block reads a whole column in order, and does the scattered part of the
/// work in shared memory.
template <class N>
__global__ void __launch_bounds__(threads)
    shuffle_rows_kernel(View<N> A, const Index* __restrict__ from, const Index* __restrict__ to,
                        int moves) {
    extern __shared__ Complex<double> shared[];
    N* const held = reinterpret_cast<N*>(shared);
    N* const column = &A(0, blockIdx.x);
    copy_in_batches(
        static_cast<int>(A.rows), [&](int i) { return column[i]; },
        [&](int i, N value) { held[i] = value; });
    __syncthreads();
    copy_in_batches(
        moves, [&](int e) { return make_int2(static_cast<int>(from[e]), static_cast<int>(to[e])); },
        [&](int, int2 move) { column[move.y] = held[move.x]; });
}

template <class Kernel>
void allow_shared_memory(Kernel kernel, const Limits& limits, Index bytes) {
    if (bytes <= 32 * KiB) return;
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    limits.shared_bytes),
               "reserving shared memory");
}

}  // namespace

template <class T>
void move_rows(cudaStream_t stream, const Limits& limits, int blocks, View<T> A, const Index* from,
               const Index* to, Index moves) {
    if (moves == 0 || A.empty()) return;
    if (const Index bytes = A.rows * size_of<T>;
        moves > std::max<Index>(A.rows / 2, 4 * threads) && bytes <= limits.shared_bytes) {
        allow_shared_memory(shuffle_rows_kernel<Number<T>>, limits, bytes);
        return launch(stream, {A.cols, threads, bytes}, shuffle_rows_kernel<Number<T>>, numbers(A),
                      from, to, narrow(moves));
    }
    const auto kernel = move_rows_kernel<Number<T>>;
    const Index column_bytes = Index{narrow(moves)} * size_of<T>;
    const Index group = std::clamp<Index>(32 * KiB / column_bytes, 1, ceil_div(A.cols, blocks));
    allow_shared_memory(kernel, limits, column_bytes);
    launch(stream,
           {std::min<Index>(blocks, ceil_div(A.cols, group)), threads, group * column_bytes},
           kernel, numbers(A), from, to, narrow(moves), narrow(group));
}

#define INSTANTIATE(T)                                                                             \
    template void move_rows(cudaStream_t, const Limits&, int, View<T>, const Index*, const Index*, \
                            Index);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
