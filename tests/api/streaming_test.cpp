// A caller's host arrays that are too large for the memory that a context may take.
#include "api/contexts.hpp"
#include "io/shared_file_test.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

class Streaming : public test::SharedFileTest {
protected:
    static constexpr Index n = 420;

    /// Less than A takes with its checks, on each of the contexts.
    static double too_little(const Context& context) {
        const GridShape grid = context.computing_grid();
        return grid.rows * grid.cols > 2 ? 540e3 : 800e3;
    }

    /// The first are redistributed on their way. The second serve as they are, if all ranks
    /// compute.
    static std::array<Distribution, 2> callers_blocks() {
        return {{{5, 3}, {on_gpu() ? 128 : 32}}};
    }

    static void expect_solution(const Context& context, const Matrix<double>& X) {
        EXPECT_LT(norm(minus_product(b, a, gathered(context, X))), 1e-9);
    }

    static inline const Dense<double> a = random_matrix<double>(n, n, 1);
    static inline const Dense<double> b = random_matrix<double>(n, 2, 2);
};

TEST_F(Streaming, FactorsInPlaceInTheCallersArrays) {
    on_each_context([&](Context& context) {
        if (on_gpu() && context.computing_grid() != GridShape{1, 1}) return;
        const MemoryLimit limit(context, too_little(context));
        for (const Distribution& how : callers_blocks()) {
            const Dense<double> frame = random_matrix<double>(n + 9, n + 4, 3);
            const Index offset = how.col_block == 0 ? 0 : 4;
            Wrapped<double> whole(context, with_block(frame, offset, offset, a), how);
            Matrix<double> A = whole.matrix.submatrix(offset, offset, n, n);
            EXPECT_TRUE(Lu<double>::would_stream(A));
            context.reset_figures();
            Lu<double> lu = Lu<double>::in_place(A);
            const Dense<double> factors = gathered(context, A);
            EXPECT_TRUE(whole.holds(with_block(frame, offset, offset, factors)));
            expect_lapacks_factors(a, factors, {lu.pivots()});
            EXPECT_EQ(context.figures().factor_traffic.bytes_stored > 0, context.computes());
            EXPECT_LE(context.figures().peak_memory, too_little(context));

            const Wrapped<double> original(context, a, how);
            const Wrapped<double> B(context, b, how);
            Wrapped<double> X(context, b, how);
            lu.solve(X.matrix);
            expect_solution(context, X.matrix);
            EXPECT_LT(lu.refine(original.matrix, X.matrix, B.matrix).front().forward, 1e-15);
            EXPECT_TRUE(check_solution(original.matrix, X.matrix, B.matrix).acceptable);

            lu.save(shared / "A.lu");
            X.matrix.copy_from(B.matrix);
            Lu<double>::load(context, shared / "A.lu").solve(X.matrix);
            expect_solution(context, X.matrix);

            lu.refactor(original.matrix);
            EXPECT_TRUE(same_bits(gathered(context, A), factors) || on_gpu());
            X.matrix.copy_from(B.matrix);
            Lu<double>::adopt(A, lu.pivots()).solve(X.matrix);
            expect_solution(context, X.matrix);
        }
    });
}

TEST_F(Streaming, CopiesAndCheckedSolvesLeaveAAlone) {
    on_each_context([&](Context& context) {
        const Wrapped<double> A(context, a, callers_blocks().front());
        const Lu<double> usual(A.matrix);
        const double rcond = usual.rcond();
        const double log_abs = usual.log_determinant().log_abs;
        EXPECT_FALSE(Lu<double>::would_stream(A.matrix));

        const MemoryLimit limit(context, 1.2 * too_little(context));
        Wrapped<double> X(context, b, {7});
        const SolveReport report = solve(A.matrix, X.matrix);
        EXPECT_GE(report.digits, 10);
        EXPECT_NEAR(report.rcond / rcond, 1, 1e-6);
        expect_solution(context, X.matrix);

        Wrapped<double> Y(context, b, {7});
        EXPECT_GE(CheckedLu<double>(A.matrix).solve(Y.matrix).digits, 10);
        expect_solution(context, Y.matrix);

        const Lu<double> lu(A.matrix, {.precision = Precision::mixed});
        EXPECT_EQ(lu.fallback(), "A does not fit on the devices");
        EXPECT_EQ(lu.pivots(), usual.pivots());
        EXPECT_NEAR(lu.log_determinant().log_abs, log_abs, 1e-8);
        EXPECT_TRUE(A.holds(a));
    });
}

TEST_F(Streaming, BlocksThatAreTooCoarseAreCutOnTheirWay) {
    on_each_context([&](Context& context) {
        if (on_gpu() && context.computing_grid() != GridShape{1, 1}) return;
        const MemoryLimit limit(context, too_little(context));
        Wrapped<double> A(context, a, {n / 2 + 50});
        EXPECT_TRUE(Lu<double>::would_stream(A.matrix));
        const Lu<double> lu = Lu<double>::in_place(A.matrix, {.right_hand_sides = 64});
        expect_lapacks_factors(a, gathered(context, A.matrix), {lu.pivots()});
    });
}

TEST_F(Streaming, TooLittleEvenForThatIsRefusedWithTheSizes) {
    on_fan_in([](Context& context) {
        Wrapped<double> A(context, a, {8});
        const MemoryLimit limit(context, 10 * KiB);
        EXPECT_FALSE(Lu<double>::would_stream(A.matrix));
        EXPECT_TRUE(throws(Status::resource, "but the context's memory is 10.00 KiB",
                           [&] { Lu<double>::in_place(A.matrix); }));
        EXPECT_TRUE(A.holds(a));
    });
    ContextOptions options = test_options();
    options.memory = -1;
    EXPECT_TRUE(throws(invalid, "the memory is -1", [&] { Context(MPI_COMM_WORLD, options); }));
}

}  // namespace
}  // namespace lusolve::testing
