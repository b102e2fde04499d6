#include <cmath>
#include <thread>

#include "api/contexts.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

using Complex = std::complex<double>;
constexpr Index test_order = 75;

double one_norm_of(const Dense<double>& A) {
    double largest = 0;
    for (Index j = 0; j < A.cols; ++j) {
        double sum = 0;
        for (const double entry : A.column(j)) sum += std::abs(entry);
        largest = std::max(largest, sum);
    }
    return largest;
}

template <class T>
void expect_solved(Context& context) {
    const auto a = random_matrix<T>(test_order, test_order, 1);
    const auto b = random_matrix<T>(test_order, 3, 2);
    const Matrix<T> A = owned(context, a);
    Matrix<T> X = owned(context, b);
    const Lu lu(A);
    lu.solve(X);
    EXPECT_LT(distance(gathered(context, X), lapack_solve(a, b)), 1e4 * unit_roundoff<T>);
    EXPECT_TRUE(check_solution(A, X, owned(context, b)).acceptable);
    EXPECT_TRUE(same_bits(gathered(context, A), a));
    EXPECT_GT(lu.seconds(), 0);
}

TEST(Factors, SolveInEveryType) {
    on_each_context([](Context& context) {
        expect_solved<float>(context);
        expect_solved<double>(context);
        expect_solved<std::complex<float>>(context);
        expect_solved<Complex>(context);
    });
}

TEST(Factors, InMixedPrecisionServeUntilTheyMustFallBack) {
    on_each_context([](Context& context) {
        const auto a = random_matrix<Complex>(test_order, test_order, 1);
        Wrapped<Complex> A(context, a, {4});
        const auto lu = Lu<Complex>::in_place(A.matrix, {.precision = Precision::mixed});
        const auto expect_solution = [&](Index nrhs) {
            const auto b = random_matrix<Complex>(test_order, nrhs, 2);
            Matrix<Complex> X = owned(context, b);
            lu.solve(X);
            EXPECT_LT(distance(gathered(context, X), lapack_solve(a, b)), 1e-12);
        };
        expect_solution(2);
        EXPECT_EQ(lu.precision(), Precision::mixed);
        EXPECT_GT(lu.iterations(), 0);
        EXPECT_GT(lu.rcond(), 1e-6);
        EXPECT_TRUE(A.holds(a));
        EXPECT_TRUE(throws(invalid, "too rough", [&] { lu.log_determinant(); }));

        Matrix<Complex> X = owned(context, Dense<Complex>(test_order, 1));
        EXPECT_TRUE(throws(invalid, "must be", [&] { lu.invert(X); }));
        EXPECT_TRUE(A.holds(a));

        expect_solution(20);
        expect_lapacks_factors(a, gathered(context, A.matrix), {lu.pivots(), lu.info()});
        EXPECT_EQ(lu.precision(), Precision::native);
        EXPECT_TRUE(lu.fallback().ends_with("right-hand sides"));
        EXPECT_NEAR(lu.log_determinant().log_abs, Lu(owned(context, a)).log_determinant().log_abs,
                    1e-10);
    });
}

TEST(Factors, AreLapacksInTheCallersArrayWhateverItsLayout) {
    struct Case {
        Distribution how;
        Range rows;
        Range cols;
    };
    on_each_context([](Context& context) {
        const int last_row = context.grid().rows - 1;
        const int last_col = context.grid().cols - 1;
        const auto whole = random_matrix<double>(110, 110, 1);
        for (const auto& [how, rows, cols] :
             {Case{{1}, {0, 50}, {0, 50}}, Case{{16, 16, last_row, last_col}, {16, 105}, {32, 90}},
              Case{{16}, {3, 60}, {7, 110}}, Case{{99, 20}, {0, 110}, {0, 110}},
              Case{{16}, {5, 5}, {0, 9}}}) {
            Wrapped<double> A(context, whole, how);
            Matrix<double> part =
                A.matrix.submatrix(rows.begin, cols.begin, rows.size(), cols.size());
            const auto lu = Lu<double>::in_place(part);
            const Dense<double> factors = gathered(context, part);
            expect_lapacks_factors(block_of(whole, rows, cols), factors, {lu.pivots(), lu.info()});
            EXPECT_TRUE(A.holds(with_block(whole, rows.begin, cols.begin, factors)));
        }
    });
}

TEST(Factors, TakeNoCopyOfAMatrixThatSuitsTheBackEnd) {
    on_each_context([](Context& context) {
        const Memory& memory = memory_of(context);
        const auto copies = [&](Matrix<double>& A, const FactorOptions& options) {
            const Index before = memory.in_use();
            const auto lu = Lu<double>::in_place(A, options);
            return memory.in_use() > before;
        };
        const auto a = random_matrix<double>(test_order, test_order, 1);
        Matrix<double> own = owned(context, a, {5});
        EXPECT_FALSE(copies(own, {}));
        if (context.computing_grid() != context.grid() || context.size() == 1) return;
        Wrapped<double> coarse(context, a, {16});
        Wrapped<double> fine(context, a, {2});
        const bool copied = copies(coarse.matrix, {});
        // In a GPU's own block size, all of so small a copy is on the first rank.
        EXPECT_EQ(copied, on_gpu() && context.rank() == 0);
        EXPECT_EQ(copies(fine.matrix, {.block = 2}), on_gpu());
        EXPECT_TRUE(copies(fine.matrix, {.block = 8}));
    });
}

TEST(Factors, SolveManyTimesWithAnyOpAndAnyDistribution) {
    on_each_context([](Context& context) {
        const auto a = random_matrix<Complex>(test_order, test_order, 1);
        const auto b = random_matrix<Complex>(test_order + 16, 30, 2);
        const Wrapped<Complex> A(context, a, {16});
        const Lu lu(A.matrix, {.equilibrate = true});
        EXPECT_TRUE(A.holds(a));
        const auto expect = [&](Op op, Distribution how, Index row, Range columns) {
            Wrapped<Complex> B(context, b, how);
            Matrix<Complex> X = B.matrix.submatrix(row, columns.begin, test_order, columns.size());
            lu.solve(X, op);
            const Dense<Complex> x = gathered(context, X);
            const Dense<Complex> wanted = block_of(b, {row, row + test_order}, columns);
            EXPECT_LT(distance(x, lapack_solve(applied(op, a), wanted)), 1e-12);
            EXPECT_TRUE(B.holds(with_block(b, row, columns.begin, x)));
            EXPECT_TRUE(check_solution(A.matrix, X, owned(context, wanted), op).acceptable);
            EXPECT_FALSE(check_solution(A.matrix, X, X, op).acceptable);
        };
        expect(Op::none, {16, 1}, 0, {3, 30});
        expect(Op::transpose, {16, 4, 0, context.grid().cols - 1}, 16, {4, 9});
        expect(Op::adjoint, {7, 5}, 2, {1, 2});
    });
}

TEST(Factors, AreAdoptedWithPivotsThatNoOneRankKnows) {
    on_each_context([](Context& context) {
        const auto a = random_matrix<double>(test_order, test_order, 1);
        const auto b = random_matrix<double>(test_order, 2, 2);
        Dense<double> factors = a;
        const Pivots pivots = lapack_factor(factors);
        Wrapped<double> LU(context, factors, {16});
        std::vector<Index> mine = pivots.rows;
        for (Index i = 0; i < test_order; ++i) mine[i] = LU.matrix.local_row(i) ? mine[i] : -1;

        const auto lu = Lu<double>::adopt(LU.matrix, mine);
        EXPECT_EQ(lu.pivots(), pivots.rows);
        Matrix<double> X = owned(context, b);
        lu.solve(X);
        EXPECT_LT(distance(gathered(context, X), lapack_solve(a, b)), 1e-12);
        EXPECT_TRUE(throws(invalid, "was not measured", [&] { lu.rcond(); }));
        EXPECT_NEAR(lu.rcond(one_norm_of(a)) / Lu(owned(context, a)).rcond(), 1, 1e-9);
        EXPECT_TRUE(LU.holds(factors));

        lu.invert(LU.matrix);
        EXPECT_LT(
            distance(gathered(context, LU.matrix), lapack_solve(a, identity<double>(test_order))),
            1e-12);

        factors(40, 40) = factors(60, 60) = 0;
        EXPECT_EQ(Lu<double>::adopt(owned(context, factors, {8}), pivots.rows).info(), 41);
    });
}

TEST(Factors, GiveEveryRankTheWholeToolbox) {
    on_each_context([](Context& context) {
        const auto a = random_matrix<double>(test_order, test_order, 1);
        const auto b = random_matrix<double>(test_order, 2, 2);
        const Dense<double> inverse = lapack_solve(a, identity<double>(test_order));
        const Wrapped<double> A(context, a, {7, 3});
        double progress = 0;
        const auto note = [&, mine = std::this_thread::get_id()](double fraction) {
            EXPECT_EQ(std::this_thread::get_id(), mine);
            progress = fraction;
        };
        const Lu lu(A.matrix, {.progress = note});
        EXPECT_EQ(progress, context.computes() ? 1 : 0);

        const double ratio = lu.rcond() * one_norm_of(a) * one_norm_of(inverse);
        EXPECT_TRUE(ratio > 0.999 && ratio < 10) << ratio;

        Wrapped<double> factors(context, a, {9});
        lu.copy_factors(factors.matrix);
        const Dense<double> LU = gathered(context, factors.matrix);
        expect_lapacks_factors(a, LU, {lu.pivots()});
        double determinant = 1;
        for (Index i = 0; i < test_order; ++i) {
            determinant *= lu.pivots()[i] == i ? LU(i, i) : -LU(i, i);
        }
        const auto [sign, log_abs] = lu.log_determinant();
        EXPECT_NEAR(sign.real() * std::exp(log_abs) / determinant, 1, 1e-12);

        Matrix<double> X(context, test_order, test_order);
        lu.invert(X);
        EXPECT_LT(distance(gathered(context, X), inverse), 1e-12);

        Wrapped<double> rough(context, Dense<double>(test_order, 2, 1), {4});
        const auto bounds = lu.refine(A.matrix, rough.matrix, owned(context, b), Op::transpose);
        const Dense<double> exact = lapack_solve(applied(Op::transpose, a), b);
        EXPECT_LT(distance(gathered(context, rough.matrix), exact), 1e-12);
        EXPECT_EQ(bounds.size(), 2U);
        for (const auto& [forward, backward, steps] : bounds) {
            EXPECT_GT(steps, 0);
            EXPECT_LT(backward, 1e-15);
            EXPECT_TRUE(forward > 0 && forward < 1e-8) << forward;
        }
    });
}

TEST(Factors, EquilibrationChangesTheConditionButNotTheDeterminant) {
    on_fan_in([](Context& context) {
        auto a = random_matrix<double>(test_order, test_order, 1);
        for (Index j = 0; j < test_order; ++j) a(3, j) *= 1e-30;
        const Matrix<double> A = owned(context, a);
        const Lu plain(A);
        const Lu scaled(A, {.equilibrate = true});
        EXPECT_LT(plain.rcond(), 1e-28);
        EXPECT_GT(scaled.rcond(), 1e-6);
        EXPECT_NEAR(scaled.log_determinant().log_abs, plain.log_determinant().log_abs, 1e-9);
    });
}

TEST(Factors, OfASingularMatrixAreRefusedOrCompleted) {
    on_each_context([](Context& context) {
        auto a = random_matrix<double>(test_order, test_order, 1);
        std::ranges::fill(a.column(20), 0);
        Wrapped<double> A(context, a, {16});
        const auto factor = [&](const FactorOptions& options) {
            return Lu<double>::in_place(A.matrix, options);
        };
        EXPECT_TRUE(throws(Status::singular, "column 21 is all zeros", [&] { factor({}); }));
        EXPECT_TRUE(throws(Status::singular, "21", [&] { Lu(A.matrix, {.precheck = false}); }));
        EXPECT_TRUE(A.holds(a));

        const auto lu = factor({.precheck = false, .stop_at_zero_pivot = false});
        EXPECT_EQ(lu.info(), 21);
        expect_lapacks_factors(a, gathered(context, A.matrix), {lu.pivots(), lu.info()});
        EXPECT_EQ(lu.rcond(), 0);
        EXPECT_EQ(lu.log_determinant().sign, 0.0);
        Matrix<double> X(context, test_order, test_order);
        EXPECT_TRUE(throws(Status::singular, "21", [&] { lu.solve(X); }));
        EXPECT_TRUE(throws(Status::singular, "21", [&] { lu.invert(X); }));

        a(4, 2) = NAN;
        EXPECT_TRUE(throws(invalid, "row 5, column 3", [&] { Lu(owned(context, a)); }));
    });
}

TEST(Factors, OfNothingSolveNothing) {
    on_each_context([](Context& context) {
        Matrix<double> A(context, 0, 0);
        Matrix<double> B(context, 0, 3);
        const Lu lu(A);
        lu.solve(B);
        lu.invert(A);
        EXPECT_EQ(lu.refine(A, B, Matrix<double>(context, 0, 3)).size(), 3U);
        EXPECT_EQ(lu.rcond(), 1);
        EXPECT_EQ(lu.log_determinant().log_abs, 0);
        EXPECT_TRUE(check_solution(A, B, B).acceptable);
    });
}

TEST(Factors, NoticeWhenTheirMatrixIsOverwritten) {
    on_fan_in([](Context& context) {
        const auto both = random_matrix<double>(test_order, test_order + 1, 1);
        Matrix<double> system = owned(context, both);
        Matrix<double> A = system.submatrix(0, 0, test_order, test_order);
        Matrix<double> x = system.submatrix(0, test_order, test_order, 1);
        Matrix<double> inside = system.submatrix(0, 1, test_order, 1);
        const auto lu = Lu<double>::in_place(A);
        lu.copy_factors(A);
        EXPECT_TRUE(throws(invalid, "overlap the factors", [&] { lu.solve(inside); }));
        EXPECT_TRUE(throws(invalid, "needs the original",
                           [&] { lu.refine(A, x, Matrix<double>(context, test_order, 1)); }));
        lu.solve(x);
        EXPECT_TRUE(
            check_solution(
                owned(context, block_of(both, {0, test_order}, {0, test_order})), x,
                owned(context, block_of(both, {0, test_order}, {test_order, test_order + 1})))
                .acceptable);
        lu.invert(A);
        EXPECT_TRUE(throws(invalid, "has been overwritten", [&] { lu.solve(x); }));
    });
}

TEST(Factors, RefuseWrongArguments) {
    on_fan_in([](Context& context) {
        const Matrix<double> A = owned(context, random_matrix<double>(3, 3, 1));
        Matrix<double> tall = owned(context, random_matrix<double>(4, 3, 1));
        Matrix<double> B(context, 3, 2);
        Lu lu(A);
        const Lu twin(A);
        const bool first = context.rank() == 0;
        EXPECT_TRUE(throws(invalid, "B is 4x3", [&] { lu.solve(tall); }));
        EXPECT_TRUE(throws(invalid, "must be 3x3", [&] { lu.invert(B); }));
        EXPECT_TRUE(throws(invalid, "must be 3x3", [&] { lu.copy_factors(B); }));
        EXPECT_TRUE(throws(invalid, "must be square", [&] { Lu(tall).solve(tall); }));
        EXPECT_TRUE(throws(invalid, "X must not overlap B", [&] { lu.refine(A, B, B); }));
        EXPECT_TRUE(throws(invalid, "op is 'N'", [&] { lu.solve(B, static_cast<Op>('N')); }));
        EXPECT_TRUE(throws(invalid, "cannot be -1", [&] { lu.rcond(-1); }));
        EXPECT_TRUE(throws(invalid, "block size is -1", [&] { Lu(A, {.block = -1}); }));
        EXPECT_TRUE(throws(invalid, "A is 4x3", [&] { check_solution(tall, B, B); }));
        EXPECT_TRUE(
            throws(invalid, "number of the factorization", [&] { (first ? lu : twin).solve(B); }));

        const auto adopt = [&](const std::vector<Index>& pivots) { Lu<double>::adopt(A, pivots); };
        EXPECT_TRUE(throws(invalid, "3 pivots, not 2", [&] { adopt({0, 1}); }));
        EXPECT_TRUE(throws(invalid, "pivots[2] is 3", [&] { adopt({1, 2, 3}); }));
        EXPECT_TRUE(throws(invalid, "no rank gives pivots[1]", [&] { adopt({0, -1, 2}); }));
        EXPECT_TRUE(throws(invalid, "on another", [&] { adopt({first ? 0 : 1, 1, 2}); }));

        const Lu heir = std::move(lu);
        EXPECT_EQ(heir.pivots(), twin.pivots());
        // NOLINTNEXTLINE(bugprone-use-after-move)
        EXPECT_TRUE(throws(invalid, "moved from", [&] { lu.solve(B); }));
    });
}

}  // namespace
}  // namespace lusolve::testing
