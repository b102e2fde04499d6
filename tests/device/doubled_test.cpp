// The kernels behind residuals in doubled precision, against integer arithmetic.
#include <random>

#include "device/local.hpp"

namespace lusolve::testing {
namespace {

__extension__ using Exact = __int128;

/// Integers with all the bits that T holds, so that products and their sums must round.
template <class T>
Dense<T> integers(Index m, Index n, std::uint64_t seed) {
    Dense<T> A = random_matrix<T>(m, n, seed);
    const View<Real<T>> parts = real_view(A.view());
    for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i < parts.rows; ++i) {
            parts(i, j) = std::round(std::ldexp(parts(i, j), std::numeric_limits<Real<T>>::digits));
        }
    }
    return A;
}

/// Holds entry (i, j) of the sums against that of -A X.
template <class V>
void expect_doubled_sum(const Dense<V>& A, const Dense<V>& X, const Dense<V>& sums, Index i,
                        Index j) {
    Exact re = 0;
    Exact im = 0;
    double size = 0;
    for (Index k = 0; k < X.rows; ++k) {
        const std::complex<double> a = A(i, k);
        const std::complex<double> x = X(k, j);
        re += Exact(a.real()) * Exact(x.real()) - Exact(a.imag()) * Exact(x.imag());
        im += Exact(a.real()) * Exact(x.imag()) + Exact(a.imag()) * Exact(x.real());
        size +=
            (std::abs(a.real()) + std::abs(a.imag())) * (std::abs(x.real()) + std::abs(x.imag()));
    }
    const std::complex<double> head = sums(i, j);
    const std::complex<double> tail = sums(i, X.cols + j);
    EXPECT_LE(std::abs(double(re + Exact(head.real())) + tail.real()), 0x1p-100 * size);
    EXPECT_LE(std::abs(double(im + Exact(head.imag())) + tail.imag()), 0x1p-100 * size);
    EXPECT_NEAR(std::real(sums(i, 2 * X.cols + j)), size, 1e-12 * size);
}

template <class T>
class DoubledKernel : public ::testing::Test {};
TYPED_TEST_SUITE(DoubledKernel, Scalars);

TYPED_TEST(DoubledKernel, MultipliesAWeightedBandToTwiceTheDigits) {
    using T = TypeParam;
    using V = Double<T>;
    in_a_body([](Engine& engine) {
        std::mt19937_64 random(1);
        for (const auto [m, n, k] : {std::array{0, 3, 1}, {1, 1, 1}, {700, 45, 3}, {37, 300, 2}}) {
            const Dense<T> A = integers<T>(m, n, 1);
            Dense<double> rows(m, 1);
            Dense<double> columns(n, 1);
            Dense<Index> tops(n, 1);
            Dense<Index> bottoms(n, 1);
            Dense<V> seen(m, n);
            for (double& scale : rows.entries) scale = double(1U << random() % 3);
            for (Index j = 0; j < n; ++j) {
                columns(j, 0) = double(1U << random() % 3);
                tops(j, 0) = Index(random() % (m / 4 + 1));
                bottoms(j, 0) = m - Index(random() % (m / 4 + 1));
                for (Index i = tops(j, 0); i < bottoms(j, 0); ++i) {
                    seen(i, j) = V(A(i, j)) * rows(i, 0) * columns(j, 0);
                }
            }
            const Framed<T> a(engine, A);
            const Framed<double> r(engine, rows);
            const Framed<double> c(engine, columns);
            const Framed<Index> t(engine, tops);
            const Framed<Index> b(engine, bottoms);
            for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
                const Dense<V> S = applied(op, seen);
                const Dense<V> X = integers<V>(S.cols, k, 2);
                const Framed<V> x(engine, X);
                const Framed<V> sums(engine, Dense<V>(S.rows, Index{3} * k));
                engine.kernels<T>().subtract_doubled_product(
                    engine.queue(Lane::lead), {a.view(), op},
                    {r.view().data, c.view().data, t.view().data, b.view().data}, x.view(),
                    Sums<V>::in(sums.view()));
                const Dense<V> found = sums.fetch();
                for (Index e = 0; e < S.rows * k; ++e) {
                    expect_doubled_sum(S, X, found, e / k, e % k);
                }
            }
        }
    });
}

TYPED_TEST(DoubledKernel, KeepsWhatASumRoundsOffAndTakesRatios) {
    using T = TypeParam;
    using V = Double<T>;
    in_a_body([](Engine& engine) {
        Queue& queue = engine.queue(Lane::lead);
        const Framed<V> heads(engine, Dense<V>(3, 1, 1));
        const Framed<V> tails(engine, Dense<V>(3, 1, 0x1p-70));
        const Framed<V> more(engine, Dense<V>(3, 1, {0x1p-70, -1, 0x1p-53}));
        engine.kernels<T>().add_doubled(queue, more.view(), heads.view(), tails.view());
        EXPECT_EQ(heads.fetch().entries, (std::vector<V>{1, 0x1p-70, 1 + 0x1p-52}));
        EXPECT_EQ(tails.fetch().entries, (std::vector<V>{0x1p-69, 0, 0x1p-70 - 0x1p-53}));

        const Framed<T> above(engine, Dense<T>(3, 1, {-3, 0, 1}));
        const Framed<T> below(engine, Dense<T>(3, 1, {4, 0, 0}));
        engine.kernels<T>().ratios(queue, above.view(), below.view());
        EXPECT_EQ(below.fetch().entries,
                  (std::vector<T>{0.75, 0, std::numeric_limits<Real<T>>::infinity()}));
    });
}

}  // namespace
}  // namespace lusolve::testing
