// What the library does by default with systems that plain LU gets wrong.
#include <filesystem>

#include "api/contexts.hpp"
#include "io/read_part.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

const FactorOptions in_mixed{.precision = Precision::mixed};

template <class T>
Dense<T> fixture(const std::string& name) {
    const char* const moved = std::getenv("LUSOLVE_TEST_FIXTURES");
    const auto stem = std::filesystem::path(moved != nullptr ? moved : FIXTURES) / "solve" / name;
    const std::string path =
        stem.string() + (exists(stem.parent_path() / (name + ".mtx")) ? ".mtx" : ".npy");
    const MatrixHeader header = header_of(open_matrix(path));
    Dense<T> A(header.rows, header.cols);
    A.entries = test::read_whole<T>(path);
    return A;
}

/// In the max norm, over the largest entry.
template <class T>
double error_of(const Dense<T>& x, const Dense<double>& exact) {
    double error = 0;
    double size = 0;
    for (Index i = 0; i < x.rows; ++i) {
        error = std::max(error, std::abs(x(i, 0) - exact(i, 0)));
        size = std::max(size, std::abs(exact(i, 0)));
    }
    return error / size;
}

template <class T>
void expect_right(Context& context, const std::string& name, double tolerance) {
    for (const Precision precision : {Precision::native, Precision::mixed}) {
        SCOPED_TRACE(fmt::format("{} in precision {}", name, int(precision)));
        const Dense<T> a = fixture<T>(name + "-A");
        const Wrapped<T> A(context, a, {32});
        Wrapped<T> X(context, fixture<T>(name + "-b"), {32});
        const SolveReport report = solve(A.matrix, X.matrix, Op::none, {.precision = precision});
        const double error = error_of(gathered(context, X.matrix), fixture<double>(name + "-x"));
        EXPECT_LE(error, tolerance);
        EXPECT_LE(error, 10 * report.forward_error);
        EXPECT_GE(report.digits, 3);
        EXPECT_TRUE(A.holds(a));
    }
}

/// A zero pivot may be exact or not, as the back end rounds.
void expect_refused(const std::function<void()>& call) {
    EXPECT_TRUE(throws(Status::ill_conditioned, "", call) || throws(Status::singular, "", call));
}

TEST(CheckedSolve, GetsHardSystemsRight) {
    on_each_context([](Context& context) {
        for (const char* name : {"units", "tridiagonal", "wilkinson", "shooting"}) {
            expect_right<double>(context, name, 1e-13);
        }
        expect_right<double>(context, "hilbert10", 1e-3);
        expect_right<float>(context, "hilbert6-single", 1e-3);
    });
}

TEST(CheckedSolve, RefusesSingularSystemsAndLeavesBAlone) {
    on_each_context([](Context& context) {
        for (const std::string name : {"hilbert20", "rank-two"}) {
            const Dense<double> b = fixture<double>(name + "-b");
            const Matrix<double> A = owned(context, fixture<double>(name + "-A"));
            Wrapped<double> B(context, b, {4});
            expect_refused([&] { solve(A, B.matrix); });
            EXPECT_TRUE(B.holds(b));
        }
        const Matrix<double> A = owned(context, fixture<double>("hilbert20-A"));
        const Matrix<double> B = owned(context, fixture<double>("hilbert20-b"));
        Matrix<double> X = owned(context, fixture<double>("hilbert20-b"));
        EXPECT_TRUE(throws(Status::ill_conditioned, "singular to working", [&] { solve(A, X); }));
        EXPECT_LT(solve(A, X, Op::none, {.allow_ill_conditioned = true}).digits, 3);
        EXPECT_TRUE(check_solution(A, X, B).acceptable);
    });
}

TEST(CheckedSolve, InTwoStepsPromisesTheSameEachTime) {
    on_each_context([](Context& context) {
        const Wrapped<double> A(context, fixture<double>("wilkinson-A"), {32});
        const CheckedLu lu(A.matrix);
        for (int turn = 0; turn < 2; ++turn) {
            Matrix<double> X = owned(context, fixture<double>("wilkinson-b"));
            EXPECT_GE(lu.solve(X).digits, 12);
            EXPECT_LE(error_of(gathered(context, X), fixture<double>("wilkinson-x")), 1e-13);
        }
        const Dense<double> b = fixture<double>("hilbert20-b");
        Wrapped<double> B(context, b, {4});
        expect_refused(
            [&] { CheckedLu(owned(context, fixture<double>("hilbert20-A"))).solve(B.matrix); });
        EXPECT_TRUE(B.holds(b));
    });
}

TEST(FactorsAlone, AreScaledWhereUnitsDiffer) {
    on_each_context([](Context& context) {
        for (const std::string name : {"units", "tridiagonal"}) {
            Matrix<double> X = owned(context, fixture<double>(name + "-b"));
            Lu(owned(context, fixture<double>(name + "-A"))).solve(X);
            EXPECT_LE(error_of(gathered(context, X), fixture<double>(name + "-x")), 1e-13);
        }
    });
}

TEST(FactorsAlone, RefuseWhatIsMeaninglessRuinedOrNotFinite) {
    on_each_context([](Context& context) {
        const auto solving = [&](const std::string& name, const FactorOptions& options = {}) {
            return [&context, name, options] {
                Matrix<double> X = owned(context, fixture<double>(name + "-b"));
                Lu(owned(context, fixture<double>(name + "-A")), options).solve(X);
            };
        };
        expect_refused(solving("hilbert20"));
        expect_refused(solving("rank-two"));
        EXPECT_TRUE(throws(Status::inaccurate, "the pivots grew", solving("wilkinson")));
        EXPECT_TRUE(throws(Status::inaccurate, "the pivots grew", solving("shooting")));
        EXPECT_NO_THROW(solving("hilbert10")());
        EXPECT_NO_THROW(solving("hilbert20", {.allow_ill_conditioned = true})());
        EXPECT_NO_THROW(solving("wilkinson", {.safeguards = false})());

        for (const std::string name : {"hilbert20", "wilkinson"}) {
            Wrapped<double> B(context, fixture<double>(name + "-b"), {32});
            EXPECT_THROW(Lu(owned(context, fixture<double>(name + "-A"))).solve(B.matrix), Error);
            EXPECT_TRUE(B.holds(fixture<double>(name + "-b")));
        }

        const Lu tiny(owned(context, Dense<double>(1, 1, 1e-200)));
        Matrix<double> huge = owned(context, Dense<double>(1, 1, 1e200));
        EXPECT_TRUE(throws(Status::inaccurate, "not finite", [&] { tiny.solve(huge); }));
    });
}

/// Consistent right-hand sides are the hard ones: they leave no trace in X.
TEST(FactorsAlone, TakeNoSingularMatrixForRegular) {
    on_fan_in([](Context& context) {
        for (int seed = 0; seed < (on_gpu() ? 10 : 150); ++seed) {
            SCOPED_TRACE(seed);
            const Index n = 3 + seed % 20;
            Dense<double> a = random_matrix<double>(n, n, seed);
            for (double& entry : a.entries) entry = std::round(entry * 200);
            for (Index j = 0; j < n; ++j) a(n - 1, j) = 3 * a(0, j) - a(1, j);
            expect_refused([&] {
                Matrix<double> X = owned(context, product(a, Dense<double>(n, 1, 1)));
                Lu(owned(context, a)).solve(X);
            });
        }
    });
}

TEST(FactorsAlone, ThatAreHandedOutAreThoseOfAItself) {
    on_each_context([](Context& context) {
        const auto a = generated<double>({Generator::Kind::graded, 1}, 40, 40);
        const auto b = random_matrix<double>(40, 2, 2);
        const auto expect_usable = [&](const Matrix<double>& factors, const Lu<double>& lu) {
            EXPECT_LT(factor_error(a, gathered(context, factors), {lu.pivots()}), 10);
            Matrix<double> X = owned(context, b);
            Lu<double>::adopt(factors, lu.pivots()).solve(X);
            EXPECT_LT(distance(gathered(context, X), lapack_solve(a, b)), 1e-10);
        };
        for (const bool equilibrate : {false, true}) {
            const Lu lu(owned(context, a), {.equilibrate = equilibrate});
            Matrix<double> factors(context, 40, 40);
            lu.copy_factors(factors);
            expect_usable(factors, lu);

            Wrapped<double> A(context, a, {8});
            const auto in_place = Lu<double>::in_place(A.matrix, {.equilibrate = equilibrate});
            expect_usable(A.matrix, in_place);
            const double rcond = Lu(owned(context, a), {.equilibrate = equilibrate}).rcond();
            EXPECT_NEAR(in_place.rcond() / rcond, 1, 1e-6);
        }
    });
}

TEST(MixedFactors, InPlaceGuardAWhetherItWasStagedOrNot) {
    on_each_context([](Context& context) {
        const auto a = random_matrix<double>(70, 70, 1);
        const auto b = random_matrix<double>(70, 1, 2);
        for (const Index block : {8, 32}) {
            Wrapped<double> A(context, a, {block});
            const auto lu = Lu<double>::in_place(A.matrix, in_mixed);
            Matrix<double> X = owned(context, b);
            lu.solve(X);
            EXPECT_TRUE(throws(invalid, "needs the original",
                               [&] { lu.refine(A.matrix, X, owned(context, b)); }));
            lu.refine(owned(context, a), X, owned(context, b));
            EXPECT_LT(distance(gathered(context, X), lapack_solve(a, b)), 1e-12);
            EXPECT_TRUE(A.holds(a));
        }
    });
}

TEST(MixedFactors, OfASingleTypeFallBackToo) {
    on_each_context([](Context& context) {
        const Matrix<float> A = owned(context, wilkinson<float>(40));
        const Dense<float> x(40, 1, 1);
        Matrix<float> X = owned(context, product(wilkinson<float>(40), x));
        EXPECT_EQ(solve(A, X, Op::none, in_mixed).precision, Precision::native);
        EXPECT_LT(distance(gathered(context, X), x), 1e-6);
        const Lu lu(A, in_mixed);
        EXPECT_EQ(lu.precision(), Precision::native);
        EXPECT_TRUE(lu.fallback().starts_with("the pivots grow"));
    });
}

}  // namespace
}  // namespace lusolve::testing
