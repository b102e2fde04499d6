#include <random>

#include "api/contexts.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

/// A window, at a seeded place, on a matrix in seeded storage and blocks.
template <class T>
class Placed {
public:
    Placed(Context& context, const Dense<T>& entries, std::mt19937& random) {
        const auto below = [&](Index end) { return Index(random()) % end; };
        const bool is_plain = below(3) == 0;
        row_ = is_plain ? 0 : below(2) * below(20);
        col_ = is_plain ? 0 : below(2) * below(20);
        around_ = with_block(random_matrix<T>(entries.rows + row_ + 1, entries.cols + col_ + 2, 9),
                             row_, col_, entries);
        const bool is_owned = below(2) == 0;
        const GridShape grid = is_owned ? context.computing_grid() : context.grid();
        const Distribution how = is_plain
                                     ? Distribution{16}
                                     : Distribution{1 + below(20), below(2) * below(20),
                                                    int(below(grid.rows)), int(below(grid.cols))};
        whole_ = is_owned ? owned(context, around_, how)
                          : std::move(wrapped_.emplace(context, around_, how).matrix);
        window = whole_->submatrix(row_, col_, entries.rows, entries.cols);
    }

    /// Collective. Of the whole matrix, from what it should be if the window has those entries.
    double distance_from(const Context& context, const Dense<T>& entries) const {
        return distance(gathered(context, whole_.value()),
                        with_block(around_, row_, col_, entries));
    }

    std::optional<Matrix<T>> window;

private:
    Index row_ = 0;
    Index col_ = 0;
    Dense<T> around_{0, 0};
    std::optional<Wrapped<T>> wrapped_;
    std::optional<Matrix<T>> whole_;
};

template <class T>
Dense<T> combined(T alpha, const Dense<T>& A, const Dense<T>& B, T beta, Dense<T> C) {
    for (Index j = 0; j < C.cols; ++j) {
        for (Index i = 0; i < C.rows; ++i) {
            Double<T> sum = 0;
            for (Index k = 0; k < A.cols; ++k) sum += Double<T>(A(i, k)) * Double<T>(B(k, j));
            C(i, j) = alpha * T(sum) + (beta == T{} ? T{} : beta * C(i, j));
        }
    }
    return C;
}

template <class T>
void expect_right_products(Context& context, int trials) {
    std::mt19937 random(size_of<T> + parts_of<T>);
    const auto any = [&](auto... values) {
        return std::array{values...}[random() % sizeof...(values)];
    };
    for (int trial = 0; trial < trials; ++trial) {
        const auto size = [&] { return any(1, 2, 17, 33, 40, 64, 75, trial % 5 == 0 ? 0 : 50); };
        const Index m = size();
        const Index n = size();
        const Index k = size();
        const Op op = any(Op::none, Op::none, Op::transpose, Op::adjoint);
        const T odd = random_matrix<T>(1, 1, trial)(0, 0);
        const T alpha = any(T{1}, T{-1}, odd, odd, T{});
        const T beta = any(T{}, T{1}, odd * odd);
        SCOPED_TRACE(fmt::format("trial {}: {}x{}x{}, op {}", trial, m, n, k, char(op)));

        const Dense<T> a = op == Op::none ? random_matrix<T>(m, k, 1) : random_matrix<T>(k, m, 1);
        const Dense<T> b = random_matrix<T>(k, n, 2);
        const Dense<T> c = beta == T{} ? Dense<T>(m, n, T{NAN}) : random_matrix<T>(m, n, 3);
        const Placed<T> A(context, a, random);
        const Placed<T> B(context, b, random);
        Placed<T> C(context, c, random);
        multiply(A.window.value(), B.window.value(), C.window.value(), op, alpha, beta);
        EXPECT_LE(C.distance_from(context, combined(alpha, applied(op, a), b, beta, c)),
                  50 * unit_roundoff<T>);
    }
}

TEST(Multiply, MatchesASerialProductInAnyLayout) {
    on_each_context([](Context& context) {
        const int trials = on_gpu() && context.size() > 1 ? 3 : 15;
        expect_right_products<std::complex<double>>(context, 3 * trials);
        expect_right_products<double>(context, trials);
        expect_right_products<float>(context, trials);
        expect_right_products<std::complex<float>>(context, trials);
    });
}

TEST(Multiply, FormsASchurComplementWithinOneMatrix) {
    on_each_context([](Context& context) {
        const Dense<double> a = random_matrix<double>(90, 90, 1);
        Matrix<double> A = owned(context, a, {16});
        Matrix<double> A22 = A.submatrix(32, 32, 58, 58);
        context.reset_figures();
        multiply(A.submatrix(32, 0, 58, 32), A.submatrix(0, 32, 32, 58), A22, Op::none, -1, 1);
        const Dense<double> schur =
            minus_product(block_of(a, {32, 90}, {32, 90}), block_of(a, {32, 90}, {0, 32}),
                          block_of(a, {0, 32}, {32, 90}));
        EXPECT_LT(distance(gathered(context, A), with_block(a, 32, 32, schur)), 1e-14);
        EXPECT_GT(context.figures().seconds.multiply, 0);

        EXPECT_TRUE(throws(invalid, "must not overlap", [&] { multiply(A22, A22, A22); }));
        EXPECT_TRUE(throws(invalid, "B is 31x58, but it must be 32x58", [&] {
            multiply(A.submatrix(32, 0, 58, 32), A.submatrix(0, 32, 31, 58), A22);
        }));
    });
}

template <class T>
void expect_norms(Context& context, double unit) {
    Dense<T> a(40, 30);
    a(0, 0) = Real<T>(3 * unit);
    a(39, 0) = Real<T>(-4 * unit);
    a(39, 29) = Real<T>(12 * unit);
    if constexpr (is_complex<T>) a(39, 29) *= T{0, 1};
    const Wrapped<T> A(context, a, {7});
    EXPECT_NEAR(norm(A.matrix) / unit, 13, 1e-5);
    EXPECT_NEAR(norm(A.matrix, Norm::one) / unit, 12, 1e-5);
    EXPECT_NEAR(norm(A.matrix, Norm::infinity) / unit, 16, 1e-5);
    EXPECT_NEAR(norm(A.matrix, Norm::largest_entry) / unit, 12, 1e-5);
}

TEST(Norm, IsRightWhereSquaresLeaveTheRange) {
    on_each_context([](Context& context) {
        for (const double unit : {1e-30, 1e30}) expect_norms<std::complex<float>>(context, unit);
        for (const double unit : {1e-310, 1e300}) expect_norms<double>(context, unit);
        EXPECT_EQ(norm(owned(context, Dense<float>(9, 2, NAN))), INFINITY);
        EXPECT_EQ(norm(Matrix<double>(context, 0, 5), Norm::infinity), 0);
        EXPECT_DOUBLE_EQ(norm(owned(context, Dense<double>(1000, 1000, 2))), 2000);
    });
}

}  // namespace
}  // namespace lusolve::testing
