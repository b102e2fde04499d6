#pragma once

#include <cstdint>
#include <span>

#include "device/emulation.hpp"
#include "device/queue.hpp"
#include "grid/generator.hpp"
#include "grid/layout.hpp"
#include "grid/operand.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// The two triangles of an LU factorization.
enum class Triangle : std::uint8_t { unit_lower, upper };

/// Whether a triangle is a lower one once `op` has been applied.
constexpr bool is_lower(Triangle triangle, Op op) {
    return (triangle == Triangle::unit_lower) == (op == Op::none);
}

/// Of the |a| in one row or column. |a| is infinite if and only if a is not finite.
struct Sizes {
    double sum = 0;
    double largest = 0;
};

/// How a kernel sees a view: each entry times the factor of its row and then of its column, and
/// in column j only the rows from tops[j] up to bottoms[j]. Null leaves the view as it is.
struct Weights {
    const double* rows = nullptr;
    const double* columns = nullptr;
    const Index* tops = nullptr;
    const Index* bottoms = nullptr;

    LUSOLVE_PORTABLE double of_row(Index i) const { return rows != nullptr ? rows[i] : 1; }
    LUSOLVE_PORTABLE double of_column(Index j) const { return columns != nullptr ? columns[j] : 1; }

    /// Of a view with `height` rows.
    LUSOLVE_PORTABLE Range rows_of(Index j, Index height) const {
        return {tops != nullptr ? tops[j] : 0, bottoms != nullptr ? bottoms[j] : height};
    }

    LUSOLVE_PORTABLE bool counts(Index i, Index j) const {
        return (tops == nullptr || i >= tops[j]) && (bottoms == nullptr || i < bottoms[j]);
    }
};

/// Sums in doubled precision, each a head plus a tail, and the sums of the sizes of their terms.
template <class V>
struct Sums {
    View<V> heads;
    View<V> tails;
    View<V> sizes;

    /// The three thirds of `block`.
    static Sums in(View<V> block) {
        const Index width = block.cols / 3;
        return {block.column_range({0, width}), block.column_range({width, 2 * width}),
                block.column_range({2 * width, 3 * width})};
    }

    Sums block(Range rows, Range columns) const {
        return {heads.block(rows, columns), tails.block(rows, columns), sizes.block(rows, columns)};
    }
};

/// The local work of one back end. The contract of every kernel:
///  - It queues its work and returns; all views and pointers are in device memory.
///  - Empty views are allowed. Outputs do not overlap inputs.
///  - The same arguments give the same bits.
template <class T>
class Kernels {
public:
    virtual ~Kernels() = default;

    /// Pays now what the first factorization would otherwise pay, and waits until that is done.
    virtual void warm_up(Queue& /*queue*/) {}

    /// C = alpha A B + beta C (GEMM). If beta is 0, C is not read.
    virtual void multiply(Queue&, T alpha, Operand<T> A, View<const T> B, T beta, View<T> C) = 0;

    /// C -= A B.
    void subtract_product(Queue& queue, Operand<T> A, View<const T> B, View<T> C) {
        multiply(queue, T{-1}, A, B, T{1}, C);
    }

    /// The same, where it may pay to rearrange A and B in `scratch`, which may have any size.
    virtual void subtract_large_product(Queue& queue, View<const T> A, View<const T> B, View<T> C,
                                        std::span<T> /*scratch*/) {
        subtract_product(queue, A, B, C);
    }

    /// From the sizes of the columns of A and of the rows of B, side by side: the weights of A's
    /// lines and of B's, likewise. They leave A B as it is.
    virtual void balance(Queue&, View<const Sizes> sizes, View<double> weights) = 0;

    virtual void measure_lines(Queue&, Lines<T> from, Line* lines) = 0;

    /// The code is T's own, or magnitudes.
    virtual void encode(Queue&, Lines<T> from, Encoded to) = 0;

    /// From the magnitudes of A and B: turns an open verdict to native if the guard refuses an
    /// entry of C - A B in its block. On a GPU, blocks are multiples of `Encoded::tile`.
    virtual void judge(Queue&, Encoded A, Encoded B, View<const T> C, Guard) = 0;

    /// C -= A B, with `Encoded::scratch_bytes`. A line that could not be encoded gives NaNs.
    virtual void subtract_encoded(Queue&, Encoded A, Encoded B, View<T> C, std::byte* scratch) = 0;

    /// sums -= op(the weighted A.stored) X, in doubled precision. Their sizes grow by |A| |X|,
    /// where a complex size is |re| + |im|.
    virtual void subtract_doubled_product(Queue&, Operand<T> A, Weights, View<const Double<T>> X,
                                          Sums<Double<T>> sums) = 0;

    /// B = inverse(op(that triangle of A.stored)) B, by substitution (TRSM).
    virtual void solve_triangle(Queue&, Triangle, Operand<T> A, View<T> B) = 0;

    /// Factors A, which has no more columns than rows, by reference LAPACK's rules (GETRF).
    /// Row j was swapped with row pivots[j]. pivots[A.cols] is LAPACK's `info`.
    virtual void factor_panel(Queue&, View<T> A, Index* pivots) = 0;

    /// The same without swaps, so pivots[j] is j. After a zero pivot A is undefined.
    virtual void factor_unpivoted(Queue&, View<T> A, Index* pivots) = 0;

    /// Moves row from[i] of A to row to[i], for all i < scratch.rows at once. `scratch` has at
    /// least one column; more let more columns of A move together.
    virtual void move_rows(Queue&, View<T> A, const Index* from, const Index* to,
                           View<T> scratch) = 0;

    /// Row i of `packed` = row rows[i] of A.
    virtual void gather_rows(Queue&, View<const T> A, const Index* rows, View<T> packed) = 0;

    /// Row rows[i] of A = row i of `packed`.
    virtual void scatter_rows(Queue&, View<const T> packed, const Index* rows, View<T> A) = 0;

    /// B += A.
    virtual void add(Queue&, View<const T> A, View<T> B) = 0;

    /// heads + tails += A, in doubled precision. Each head is then the double nearest to its sum.
    virtual void add_doubled(Queue&, View<const Double<T>> A, View<Double<T>> heads,
                             View<Double<T>> tails) = 0;

    /// V is a row of blocks with the shape of W. products(s, j) = column j of block s, conjugated,
    /// times column j of W.
    virtual void overlaps(Queue&, View<const T> V, View<const T> W, View<T> products) = 0;

    /// Column j of W -= the sum of weights(s, j) times column j of block s, for such a V.
    virtual void subtract_combinations(Queue&, View<const T> V, View<const T> weights,
                                       View<T> W) = 0;

    /// B = the transpose of A.
    virtual void transpose(Queue&, View<const T> A, View<T> B) = 0;

    /// The sizes of each row of the weighted A, all of whose rows count.
    virtual void survey_rows(Queue&, View<const T> A, Weights, Sizes* rows) = 0;

    /// The sizes of each column of the weighted A.
    virtual void survey_columns(Queue&, View<const T> A, Weights, Sizes* columns) = 0;

    /// Overwrites the entries of A that count with their weighted values.
    virtual void scale(Queue&, Weights, View<T> A) = 0;

    /// B = A, scaled likewise and then rounded to single precision.
    virtual void demote(Queue&, Weights, View<const T> A, View<Single<T>> B) = 0;

    /// B = A, from single precision.
    virtual void promote(Queue&, View<const Single<T>> A, View<T> B) = 0;

    /// B = |A|, entry by entry.
    virtual void magnitudes(Queue&, View<const T> A, View<T> B) = 0;

    /// B = |A| / |B|, entry by entry, with sizes |re| + |im|. It is 0 where A is.
    virtual void ratios(Queue&, View<const T> A, View<T> B) = 0;

    /// Fills A with this rank's entries of a generated matrix, from local column `first` on.
    virtual void generate(Queue&, const Generator&, const Layout&, Index first, View<T> A) = 0;
};

}  // namespace lusolve
