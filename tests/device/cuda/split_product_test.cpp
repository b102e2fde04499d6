// Products on the tensor cores, through Hopper's kernel and through that of other cards.
#include "device/cuda/split_product.hpp"

#include "device/cuda/cuda_device.hpp"
#include "device/local.hpp"
#include "factor/lu.hpp"
#include "solve/residual.hpp"
#include "solve/solve.hpp"

namespace lusolve::testing {
namespace {

template <class T>
class SplitProduct : public ::testing::Test {
protected:
    void SetUp() override {
        if (!on_gpu()) GTEST_SKIP() << "set LUSOLVE_TEST_BACKEND=cuda on a machine with a GPU";
    }

    /// Calls `check(C - A B)` for each kernel that this card has.
    template <class Check>
    static void subtract(const Dense<T>& A, const Dense<T>& B, const Dense<T>& C,
                         Index scratch_bytes, const Check& check) {
        in_a_body([&](Engine& engine) {
            gpu::Limits limits = dynamic_cast<CudaDevice&>(engine.device()).limits();
            limits.least_split_depth = 1;
            for (const bool warpgroups : {limits.has_warpgroups, false}) {
                SCOPED_TRACE(warpgroups ? "by warpgroups" : "by warps");
                limits.has_warpgroups = warpgroups;
                const Framed<T> a(engine, A);
                const Framed<T> b(engine, B);
                const Framed<T> c(engine, C);
                const Framed<T> scratch(engine, Dense<T>(scratch_bytes / size_of<T>, 1));
                EXPECT_TRUE(subtract_split_product<T>(
                    CudaQueue::from(engine.queue(Lane::lead)).stream(), limits, a.view(), b.view(),
                    c.view(), scratch.view().bytes()));
                check(c.fetch());
                scratch.fetch();
            }
        });
    }
};
using SingleScalars = ::testing::Types<float, std::complex<float>>;
TYPED_TEST_SUITE(SplitProduct, SingleScalars);

template <class T>
Dense<Double<T>> widened(const Dense<T>& A) {
    return {A.rows, A.cols, std::vector<Double<T>>(A.entries.begin(), A.entries.end())};
}

TYPED_TEST(SplitProduct, HasSinglePrecisionInAnyShapeAndPieces) {
    using T = TypeParam;
    for (const auto [m, n, k, scratch] : {std::array<Index, 4>{5, 4, 1, MiB},
                                          {128, 192, 32, MiB},
                                          {701, 603, 45, 200 * KiB},
                                          {2300, 50, 33, 300 * KiB},
                                          {2300, 200, 1000, 32 * MiB}}) {
        SCOPED_TRACE(fmt::format("{}x{}x{}", m, n, k));
        const Dense<T> A = random_matrix<T>(m, k, 1);
        const Dense<T> B = random_matrix<T>(k, n, 2);
        const Dense<T> C = random_matrix<T>(m, n, 3);
        const auto exact = minus_product(widened(C), widened(A), widened(B));
        this->subtract(A, B, C, scratch, [&](const Dense<T>& found) {
            EXPECT_LE(norm(difference(widened(found), exact)), 4 * unit_roundoff<T> * norm(exact));
        });
    }
}

/// Scaling by powers of two rounds nothing, so it must change no digit of the result.
TYPED_TEST(SplitProduct, LosesNoRowOrColumnHoweverSmall) {
    using T = TypeParam;
    const auto scaled = [](Dense<T> X, int by_row, int by_column) {
        for (Index j = 0; j < X.cols; ++j) {
            for (Index i = 0; i < X.rows; ++i) {
                X(i, j) *=
                    std::ldexp(1.0F, narrow(by_row * (i % 91 - 45) + by_column * (j % 83 - 41)));
            }
        }
        return X;
    };
    const Dense<T> A = random_matrix<T>(300, 70, 1);
    const Dense<T> B = random_matrix<T>(70, 210, 2);
    const Dense<T> C = random_matrix<T>(300, 210, 3);
    std::vector<Dense<T>> plain;
    this->subtract(A, B, C, MiB, [&](const Dense<T>& found) { plain.push_back(found); });
    auto next = plain.begin();
    this->subtract(
        scaled(A, 1, 0), scaled(B, 0, 1), scaled(C, 1, 1), MiB,
        [&](const Dense<T>& found) { EXPECT_TRUE(same_bits(found, scaled(*next++, 1, 1))); });
}

TYPED_TEST(SplitProduct, KeepsZerosAndWhatIsNotFiniteToTheirOwnLines) {
    using T = TypeParam;
    Dense<T> A = random_matrix<T>(40, 40, 1);
    Dense<T> B = random_matrix<T>(40, 40, 2);
    const Dense<T> C = random_matrix<T>(40, 40, 3);
    A(3, 7) = std::numeric_limits<float>::infinity();
    B(9, 5) = std::numeric_limits<float>::quiet_NaN();
    std::ranges::fill(B.column(6), 0);
    this->subtract(A, B, C, MiB, [&](const Dense<T>& found) {
        for (Index j = 0; j < 40; ++j) {
            for (Index i = 0; i < 40; ++i) EXPECT_EQ(is_finite(found(i, j)), i != 3 && j != 5);
        }
        EXPECT_EQ(found(0, 6), C(0, 6));
    });
}

/// The panels and the solves for U split their products too. A native factorization must not.
TYPED_TEST(SplitProduct, ServesMixedFactorizationsAndNoOthers) {
    using T = TypeParam;
    on_each_grid([](Engine& engine) {
        const Dense<T> A = random_matrix<T>(450, 450, 1);
        const auto factored = [&](Precision precision) {
            DeviceMatrix<T> LU = distribute(engine, A, 160);
            DeviceMatrix<T> X = distribute(engine, random_matrix<T>(450, 1, 2), 160);
            DeviceMatrix<T> B = distribute(engine, random_matrix<T>(450, 1, 2), 160);
            lu_solve(engine, Factors<T>{LU, LuPlan<T>(engine, LU.layout(), {precision}).factor(LU)},
                     X);
            EXPECT_LT(measure_residual(engine, distribute(engine, A, 160), X, B).scaled(), 0.03);
            return collect(engine, LU);
        };
        const Dense<T> native = factored(Precision::native);
        Index& least = dynamic_cast<CudaDevice&>(engine.device()).limits().least_split_depth;
        const Index usual = std::exchange(least, 8);
        const Dense<T> mixed = factored(Precision::mixed);
        EXPECT_FALSE(same_bits(mixed, native));
        EXPECT_TRUE(same_bits(factored(Precision::mixed), mixed));
        EXPECT_TRUE(same_bits(factored(Precision::native), native));
        least = usual;
    });
}

}  // namespace
}  // namespace lusolve::testing
