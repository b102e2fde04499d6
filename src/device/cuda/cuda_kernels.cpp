#include "device/cuda/cuda_kernels.hpp"

#include "device/cuda/cublas.hpp"
#include "device/cuda/cuda_check.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "device/cuda/repacked_product.hpp"
#include "device/halving.hpp"

namespace lusolve {
namespace {

cudaStream_t stream_of(Queue& queue) {
    return CudaQueue::from(queue).stream();
}

}  // namespace

/// CUDA loads each kernel when it is first launched, and cuBLAS takes far longer over its first
/// product. These shapes reach the kernels that a large factorization uses.
template <class T>
void CudaKernels<T>::warm_up(Queue& queue) {
    if (std::exchange(is_warm_, true)) return;
    constexpr Index order = 2048;
    void* memory = nullptr;
    check_cuda(cudaMalloc(&memory, order * order * sizeof(T)), "warming up");
    const CudaHandle<void, cudaFree> owner(memory);
    const View<T> A = dense_view(static_cast<T*>(memory), order, order);
    queue.zero(A);
    auto* const pivots = reinterpret_cast<Index*>(&A(0, order / 2));
    for (const Index rows : {2048, 8192, 16384}) {
        const View<T> panel = dense_view(A.data, rows, order * order / 2 / rows);
        factor_columns(queue, panel, {0, panel.cols}, gpu::widest_slab, [](Range) {});
        factor_panel(queue, panel.column_range({0, 1}), pivots);
    }
    const Range left{0, 256};
    const Range right{left.end, order};
    solve_triangle(queue, Triangle::unit_lower, A.block(left, left), A.block(left, right));
    this->subtract_product(queue, A.block(right, left), A.block(left, right),
                           A.block(right, right));
    const View<Real<T>> R = real_view(A);
    cublas::subtract_product(CudaQueue::from(queue).blas(), R.block(right, left),
                             {R.block(right, left), Op::transpose}, R.block(right, right));
}

template <class T>
void CudaKernels<T>::multiply(Queue& queue, T alpha, Operand<T> A, View<const T> B, T beta,
                              View<T> C) {
    cublas::multiply(CudaQueue::from(queue).blas(), alpha, A, B, beta, C);
}

template <class T>
void CudaKernels<T>::subtract_large_product(Queue& queue, View<const T> A, View<const T> B,
                                            View<T> C, std::span<T> scratch) {
    if (subtract_repacked_product(CudaQueue::from(queue), limits_, A, B, C, scratch)) return;
    this->subtract_product(queue, A, B, C);
}

template <class T>
void CudaKernels<T>::balance(Queue& queue, View<const Sizes> sizes, View<double> weights) {
    gpu::balance(stream_of(queue), sizes, weights);
}

template <class T>
void CudaKernels<T>::measure_lines(Queue& queue, Lines<T> from, Line* lines) {
    gpu::measure_lines(stream_of(queue), from, lines);
}

template <class T>
void CudaKernels<T>::encode(Queue& queue, Lines<T> from, Encoded to) {
    gpu::encode(stream_of(queue), from, to);
}

template <class T>
void CudaKernels<T>::judge(Queue& queue, Encoded A, Encoded B, View<const T> C, Guard guard) {
    gpu::judge(stream_of(queue), limits_, A, B, C, guard);
}

template <class T>
void CudaKernels<T>::subtract_encoded(Queue& queue, Encoded A, Encoded B, View<T> C,
                                      std::byte* scratch) {
    gpu::subtract_encoded(stream_of(queue), limits_, A, B, C, scratch);
}

template <class T>
void CudaKernels<T>::subtract_doubled_product(Queue& queue, Operand<T> A, Weights weights,
                                              View<const Double<T>> X, Sums<Double<T>> sums) {
    gpu::subtract_doubled_product(stream_of(queue), A, weights, X, sums);
}

template <class T>
void CudaKernels<T>::solve_triangle(Queue& queue, Triangle triangle, Operand<T> A, View<T> B) {
    if (B.cols <= gpu::wavefront_columns && B.rows > gpu::thin_triangle<T>) {
        return gpu::solve_in_a_wavefront(stream_of(queue), triangle, A, B,
                                         CudaQueue::from(queue).scratch().loose);
    }
    const bool thin = B.cols <= limits_.multiprocessors / 2;
    const auto solve_small = thin ? gpu::solve_column_by_column<T> : gpu::solve_small_triangle<T>;
    solve_by_halves(
        triangle, A, B, thin ? gpu::thin_triangle<T> : gpu::small_triangle<T>,
        [&](auto... part) { solve_small(stream_of(queue), part...); },
        [&](auto... parts) { this->subtract_product(queue, parts...); });
}

/// Halves the panel down to slabs, so that most of its work is in products.
template <class T>
template <class FactorSlab>
void CudaKernels<T>::factor_columns(Queue& queue, View<T> A, Range columns, Index slab,
                                    const FactorSlab& factor_slab) {
    if (columns.size() <= slab) return factor_slab(columns);
    const Range left{columns.begin, columns.begin + round_up(columns.size() / 2, slab)};
    const Range right{left.end, columns.end};
    const Range below{left.end, A.rows};
    factor_columns(queue, A, left, slab, factor_slab);
    solve_triangle(queue, Triangle::unit_lower, A.block(left, left), A.block(left, right));
    this->subtract_product(queue, A.block(below, left), A.block(left, right),
                           A.block(below, right));
    factor_columns(queue, A, right, slab, factor_slab);
}

template <class T>
void CudaKernels<T>::factor_panel(Queue& queue, View<T> A, Index* pivots) {
    if (A.empty()) return queue.zero(dense_view(pivots + A.cols, 1, 1));
    factor_columns(queue, A, {0, A.cols}, gpu::slab_width(limits_, A.rows), [&](Range columns) {
        gpu::factor_slab(stream_of(queue), limits_, CudaQueue::from(queue).scratch(), A, columns,
                         pivots);
    });
}

template <class T>
void CudaKernels<T>::factor_unpivoted(Queue& queue, View<T> A, Index* pivots) {
    if (A.empty()) return queue.zero(dense_view(pivots + A.cols, 1, 1));
    factor_columns(queue, A, {0, A.cols}, gpu::widest_unpivoted_slab, [&](Range columns) {
        gpu::factor_unpivoted_slab(stream_of(queue), A, columns, pivots);
    });
}

template <class T>
void CudaKernels<T>::move_rows(Queue& queue, View<T> A, const Index* from, const Index* to,
                               View<T> scratch) {
    const Index column_bytes = scratch.rows * size_of<T>;
    if (column_bytes <= limits_.shared_bytes) {
        return gpu::move_rows(stream_of(queue), limits_, CudaQueue::from(queue).swap_blocks(), A,
                              from, to, scratch.rows);
    }
    // Pieces that stay in L2 between their two passes.
    const Index width = std::clamp<Index>(16 * MiB / column_bytes, 1, scratch.cols);
    for_each_piece({0, A.cols}, width, [&](Range columns) {
        const View<T> held = scratch.column_range({0, columns.size()});
        gather_rows(queue, A.column_range(columns), from, held);
        scatter_rows(queue, held, to, A.column_range(columns));
    });
}

template <class T>
void CudaKernels<T>::gather_rows(Queue& queue, View<const T> A, const Index* rows, View<T> packed) {
    gpu::gather_rows(stream_of(queue), A, rows, packed);
}

template <class T>
void CudaKernels<T>::scatter_rows(Queue& queue, View<const T> packed, const Index* rows,
                                  View<T> A) {
    gpu::scatter_rows(stream_of(queue), packed, rows, A);
}

template <class T>
void CudaKernels<T>::add(Queue& queue, View<const T> A, View<T> B) {
    gpu::add(stream_of(queue), A, B);
}

template <class T>
void CudaKernels<T>::add_doubled(Queue& queue, View<const Double<T>> A, View<Double<T>> heads,
                                 View<Double<T>> tails) {
    gpu::add_doubled<T>(stream_of(queue), A, heads, tails);
}

template <class T>
void CudaKernels<T>::overlaps(Queue& queue, View<const T> V, View<const T> W, View<T> products) {
    gpu::overlaps(stream_of(queue), V, W, products);
}

template <class T>
void CudaKernels<T>::subtract_combinations(Queue& queue, View<const T> V, View<const T> weights,
                                           View<T> W) {
    gpu::subtract_combinations(stream_of(queue), V, weights, W);
}

template <class T>
void CudaKernels<T>::transpose(Queue& queue, View<const T> A, View<T> B) {
    gpu::transpose(stream_of(queue), A, B);
}

template <class T>
void CudaKernels<T>::survey_rows(Queue& queue, View<const T> A, Weights weights, Sizes* rows) {
    gpu::survey_rows(stream_of(queue), A, weights, rows);
}

template <class T>
void CudaKernels<T>::survey_columns(Queue& queue, View<const T> A, Weights weights,
                                    Sizes* columns) {
    gpu::survey_columns(stream_of(queue), A, weights, columns);
}

template <class T>
void CudaKernels<T>::scale(Queue& queue, Weights weights, View<T> A) {
    gpu::scale<T, T>(stream_of(queue), weights, A, A);
}

template <class T>
void CudaKernels<T>::demote(Queue& queue, Weights weights, View<const T> A, View<Single<T>> B) {
    gpu::scale(stream_of(queue), weights, A, B);
}

template <class T>
void CudaKernels<T>::promote(Queue& queue, View<const Single<T>> A, View<T> B) {
    gpu::scale(stream_of(queue), {}, A, B);
}

template <class T>
void CudaKernels<T>::magnitudes(Queue& queue, View<const T> A, View<T> B) {
    gpu::magnitudes(stream_of(queue), A, B);
}

template <class T>
void CudaKernels<T>::ratios(Queue& queue, View<const T> A, View<T> B) {
    gpu::ratios(stream_of(queue), A, B);
}

template <class T>
void CudaKernels<T>::generate(Queue& queue, const Generator& generator, const Layout& layout,
                              Index first, View<T> A) {
    gpu::generate(stream_of(queue), generator, layout, first, A);
}

#define INSTANTIATE(T) template class CudaKernels<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
