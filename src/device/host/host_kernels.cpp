#include "device/host/host_kernels.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "device/halving.hpp"
#include "device/host/blas.hpp"
#include "device/host/host_doubled.hpp"
#include "device/host/host_emulation.hpp"
#include "device/host/host_panel.hpp"
#include "device/host/host_queue.hpp"

namespace lusolve {
namespace {

/// Multiply-adds in one piece of work: about a tenth of a second on one core.
constexpr Index piece_operations = Index{1} << 31;
constexpr Index piece_rows = 8192;

/// OpenBLAS's TRSM is much slower than its GEMM, so it gets only small triangles.
constexpr Index small_triangle = 32;

/// Substitution with op(U) that divides. BLAS multiplies by reciprocals, which may overflow.
template <class T>
void solve_by_division(Operand<T> U, View<T> B) {
    const auto entry = [&](Index i, Index k) {
        if (!U.is_flipped()) return U.stored(i, k);
        return U.op == Op::adjoint ? conjugate(U.stored(k, i)) : U.stored(k, i);
    };
    for (Index j = 0; j < B.cols; ++j) {
        for (Index step = 0; step < B.rows; ++step) {
            const Index k = U.is_flipped() ? step : B.rows - 1 - step;
            const Range unsolved = U.is_flipped() ? Range{k + 1, B.rows} : Range{0, k};
            B(k, j) /= entry(k, k);
            for (Index i = unsolved.begin; i < unsolved.end; ++i) B(i, j) -= entry(i, k) * B(k, j);
        }
    }
}

template <class T>
void solve_small_triangle(Triangle triangle, Operand<T> A, View<T> B) {
    for (Index k = 0; triangle == Triangle::upper && k < B.rows; ++k) {
        if (!host::has_reciprocal(A.stored(k, k))) return solve_by_division(A, B);
    }
    blas::solve_triangle(triangle, A, B);
}

/// In double precision, since a scale may lie beyond the range of T.
template <class T>
auto scaled(T x, Weights weights, Index i, Index j) {
    return Double<T>(x) * weights.of_row(i) * weights.of_column(j);
}

template <class T>
double magnitude(T x) {
    if (!is_finite(x)) return std::numeric_limits<double>::infinity();
    return std::min<double>(std::abs(x), std::numeric_limits<Real<T>>::max());
}

Sizes with(Sizes line, double size) {
    return {line.sum + size, std::max(line.largest, size)};
}

/// Queues `visit(j)` for each column of a view.
template <class T, class Visit>
void for_each_column(Queue& queue, View<T> view, const Visit& visit) {
    if (view.empty()) return;
    run_by_columns(queue, view.cols, view.rows * size_of<T>, piece_bytes, [visit](Range columns) {
        for (Index j = columns.begin; j < columns.end; ++j) visit(j);
    });
}

}  // namespace

template <class T>
void HostKernels<T>::multiply(Queue& queue, T alpha, Operand<T> A, View<const T> B, T beta,
                              View<T> C) {
    if (B.empty() && beta == T{1}) return;
    for_each_piece({0, C.rows}, piece_rows, [&](Range rows) {
        run_by_columns(queue, C.cols, rows.size() * B.rows, piece_operations, [=](Range columns) {
            blas::multiply(alpha, A.block(rows, {0, B.rows}), B.column_range(columns), beta,
                           C.block(rows, columns));
        });
    });
}

template <class T>
void HostKernels<T>::balance(Queue& queue, View<const Sizes> sizes, View<double> weights) {
    host::balance(queue, sizes, weights);
}

template <class T>
void HostKernels<T>::measure_lines(Queue& queue, Lines<T> from, Line* lines) {
    host::measure_lines(queue, from, lines);
}

template <class T>
void HostKernels<T>::encode(Queue& queue, Lines<T> from, Encoded to) {
    host::encode(queue, from, to);
}

template <class T>
void HostKernels<T>::judge(Queue& queue, Encoded A, Encoded B, View<const T> C, Guard guard) {
    host::judge(queue, A, B, C, guard);
}

template <class T>
void HostKernels<T>::subtract_encoded(Queue& queue, Encoded A, Encoded B, View<T> C,
                                      std::byte* /*scratch*/) {
    host::subtract_encoded(queue, A, B, C);
}

template <class T>
void HostKernels<T>::subtract_doubled_product(Queue& queue, Operand<T> A, Weights weights,
                                              View<const Double<T>> X, Sums<Double<T>> sums) {
    for_each_column(queue, A.stored, [=](Index j) {
        host::run_fused([&] {
            for (Index c = 0; c < X.cols; ++c) host::subtract_column(A, weights, j, X, c, sums);
        });
    });
}

template <class T>
void HostKernels<T>::solve_triangle(Queue& queue, Triangle triangle, Operand<T> A, View<T> B) {
    if (B.empty()) return;
    // Pieces of B that stay in the cache through all the halving.
    run_by_columns(queue, B.cols, B.rows * size_of<T>, 512 * KiB, [=](Range columns) {
        solve_by_halves(triangle, A, B.column_range(columns), small_triangle,
                        solve_small_triangle<T>, blas::subtract_product<T>);
    });
}

template <class T>
void HostKernels<T>::factor_panel(Queue& queue, View<T> A, Index* pivots) {
    HostQueue::from(queue).run([=] {
        pivots[A.cols] = A.empty() ? 0 : host::factor_columns(A, {0, A.cols}, pivots, true);
    });
}

template <class T>
void HostKernels<T>::factor_unpivoted(Queue& queue, View<T> A, Index* pivots) {
    HostQueue::from(queue).run([=] {
        pivots[A.cols] = A.empty() ? 0 : host::factor_columns(A, {0, A.cols}, pivots, false);
    });
}

template <class T>
void HostKernels<T>::move_rows(Queue& queue, View<T> A, const Index* from, const Index* to,
                               View<T> scratch) {
    if (scratch.rows == 0) return;
    for_each_column(queue, A, [=](Index j) {
        for (Index i = 0; i < scratch.rows; ++i) scratch(i, 0) = A(from[i], j);
        for (Index i = 0; i < scratch.rows; ++i) A(to[i], j) = scratch(i, 0);
    });
}

template <class T>
void HostKernels<T>::gather_rows(Queue& queue, View<const T> A, const Index* rows, View<T> packed) {
    for_each_column(queue, packed, [=](Index j) {
        for (Index i = 0; i < packed.rows; ++i) packed(i, j) = A(rows[i], j);
    });
}

template <class T>
void HostKernels<T>::scatter_rows(Queue& queue, View<const T> packed, const Index* rows,
                                  View<T> A) {
    for_each_column(queue, packed, [=](Index j) {
        for (Index i = 0; i < packed.rows; ++i) A(rows[i], j) = packed(i, j);
    });
}

template <class T>
void HostKernels<T>::add(Queue& queue, View<const T> A, View<T> B) {
    for_each_column(queue, B, [=](Index j) {
        for (Index i = 0; i < B.rows; ++i) B(i, j) += A(i, j);
    });
}

template <class T>
void HostKernels<T>::add_doubled(Queue& queue, View<const Double<T>> A, View<Double<T>> heads,
                                 View<Double<T>> tails) {
    const auto from = real_view(A);
    for_each_column(queue, from, [=, high = real_view(heads), low = real_view(tails)](Index j) {
        for (Index i = 0; i < from.rows; ++i) add_to(high(i, j), low(i, j), from(i, j));
    });
}

template <class T>
void HostKernels<T>::overlaps(Queue& queue, View<const T> V, View<const T> W, View<T> products) {
    queue.zero(products);
    for_each_column(queue, V, [=](Index c) {
        const Index j = c % W.cols;
        products(c / W.cols, j) =
            std::transform_reduce(&V(0, c), &V(0, c) + V.rows, &W(0, j), T{}, std::plus{},
                                  [](T v, T w) { return conjugate(v) * w; });
    });
}

template <class T>
void HostKernels<T>::subtract_combinations(Queue& queue, View<const T> V, View<const T> weights,
                                           View<T> W) {
    for_each_column(queue, V, [=](Index c) {
        const Index j = c % W.cols;
        const T weight = weights(c / W.cols, j);
        for (Index i = 0; i < V.rows; ++i) W(i, j) -= weight * V(i, c);
    });
}

template <class T>
void HostKernels<T>::transpose(Queue& queue, View<const T> A, View<T> B) {
    for_each_column(queue, B, [=](Index j) {
        for (Index i = 0; i < B.rows; ++i) B(i, j) = A(j, i);
    });
}

template <class T>
void HostKernels<T>::survey_rows(Queue& queue, View<const T> A, Weights weights, Sizes* rows) {
    queue.zero(dense_view(rows, A.rows, 1));
    for_each_column(queue, A, [=](Index j) {
        for (Index i = 0; i < A.rows; ++i) {
            rows[i] = with(rows[i], scaled(magnitude(A(i, j)), weights, i, j));
        }
    });
}

template <class T>
void HostKernels<T>::survey_columns(Queue& queue, View<const T> A, Weights weights,
                                    Sizes* columns) {
    queue.zero(dense_view(columns, A.cols, 1));
    for_each_column(queue, A, [=](Index j) {
        const Range rows = weights.rows_of(j, A.rows);
        Sizes column;
        for (Index i = rows.begin; i < rows.end; ++i) {
            column = with(column, scaled(magnitude(A(i, j)), weights, i, j));
        }
        columns[j] = column;
    });
}

template <class T>
void HostKernels<T>::scale(Queue& queue, Weights weights, View<T> A) {
    for_each_column(queue, A, [=](Index j) {
        const Range rows = weights.rows_of(j, A.rows);
        for (Index i = rows.begin; i < rows.end; ++i) A(i, j) = T(scaled(A(i, j), weights, i, j));
    });
}

template <class T>
void HostKernels<T>::demote(Queue& queue, Weights weights, View<const T> A, View<Single<T>> B) {
    for_each_column(queue, A, [=](Index j) {
        for (Index i = 0; i < A.rows; ++i) B(i, j) = Single<T>(scaled(A(i, j), weights, i, j));
    });
}

template <class T>
void HostKernels<T>::promote(Queue& queue, View<const Single<T>> A, View<T> B) {
    for_each_column(queue, A, [=](Index j) { std::copy_n(&A(0, j), A.rows, &B(0, j)); });
}

template <class T>
void HostKernels<T>::magnitudes(Queue& queue, View<const T> A, View<T> B) {
    for_each_column(queue, A, [=](Index j) {
        for (Index i = 0; i < A.rows; ++i) B(i, j) = std::abs(A(i, j));
    });
}

template <class T>
void HostKernels<T>::ratios(Queue& queue, View<const T> A, View<T> B) {
    for_each_column(queue, A, [=](Index j) {
        for (Index i = 0; i < A.rows; ++i) {
            const Real<T> size = host::one_norm_of(A(i, j));
            B(i, j) = size == 0 ? 0 : size / host::one_norm_of(B(i, j));
        }
    });
}

template <class T>
void HostKernels<T>::generate(Queue& queue, const Generator& generator, const Layout& layout,
                              Index first, View<T> A) {
    for_each_column(queue, A, [=](Index j) {
        const Index column = layout.cols.global(first + j);
        layout.rows.for_each_run({0, A.rows}, [&](Range run, Index row) {
            for (Index i = run.begin; i < run.end; ++i, ++row) {
                const auto part = [&](int which) {
                    return Real<T>(generator.entry(row, column, layout.rows.size, which));
                };
                A(i, j) = part(0);
                if constexpr (is_complex<T>) A(i, j).imag(part(1));
            }
        });
    });
}

#define INSTANTIATE(T) template class HostKernels<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
