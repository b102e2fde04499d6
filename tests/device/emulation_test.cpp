// Products of encoded operands, and their guard. A GPU runs Hopper's kernels and other cards'.
#include <random>

#include "device/local.hpp"
#ifdef LUSOLVE_HAS_CUDA
#include "device/cuda/cuda_device.hpp"
#endif

namespace lusolve::testing {
namespace {

using Precise = std::complex<long double>;

template <class Test>
void with_each_kernel(const Test& test) {
    in_a_body([&](Engine& engine) {
        test(engine);
#ifdef LUSOLVE_HAS_CUDA
        if (!on_gpu()) return;
        SCOPED_TRACE("by warps");
        bool& has_warpgroups = dynamic_cast<CudaDevice&>(engine.device()).limits().has_warpgroups;
        const bool usual = std::exchange(has_warpgroups, false);
        test(engine);
        has_warpgroups = usual;
#endif
    });
}

/// The rows or the columns of a matrix, measured and encoded on the lead lane.
template <class T>
class Coded {
public:
    Coded(Engine& engine, const Dense<T>& X, bool are_rows, Code code)
        : entries_(engine, X),
          from_{entries_.view(), are_rows, nullptr},
          lines_(engine.memory().allocate<Line>(from_.count(), "lines")),
          bytes_(engine.memory().allocate<std::byte>(
              Encoded::bytes<T>(code, from_.count(), from_.depth()), "codes")),
          encoded_{code, bytes_.get(), lines_.get(), from_.count(), from_.depth()} {
        engine.kernels<T>().measure_lines(engine.queue(Lane::lead), from_, lines_.get());
        engine.kernels<T>().encode(engine.queue(Lane::lead), from_, encoded_);
    }

    Encoded encoded() const { return encoded_; }

private:
    Framed<T> entries_;
    Lines<T> from_;
    Buffer<Line> lines_;
    Buffer<std::byte> bytes_;
    Encoded encoded_;
};

/// C - A B, in two pieces of rows if it has more than a tile of them.
template <class T>
Dense<T> emulated(Engine& engine, const Dense<T>& A, const Dense<T>& B, const Dense<T>& C) {
    const Coded<T> a(engine, A, true, code_of<T>);
    const Coded<T> b(engine, B, false, code_of<T>);
    const Framed<T> c(engine, C);
    const auto scratch =
        engine.memory().allocate<std::byte>(Encoded::scratch_bytes<T>(C.rows, C.cols), "scratch");
    const Index cut = std::min(Encoded::tile, C.rows);
    for (const Range rows : {Range{0, cut}, Range{cut, C.rows}}) {
        engine.kernels<T>().subtract_encoded(engine.queue(Lane::lead), a.encoded().from(rows.begin),
                                             b.encoded(), c.view().row_range(rows), scratch.get());
    }
    return c.fetch();
}

/// Of row i of A and column j of B.
struct Terms {
    template <class T>
    Terms(const Dense<T>& A, const Dense<T>& B, Index i, Index j) {
        long double row = 0;
        long double column = 0;
        for (Index k = 0; k < A.cols; ++k) {
            sum += Precise(A(i, k)) * Precise(B(k, j));
            sizes += std::sqrt(std::norm(Precise(A(i, k))) * std::norm(Precise(B(k, j))));
            row += std::norm(Precise(A(i, k)));
            column += std::norm(Precise(B(k, j)));
        }
        norms = std::sqrt(row * column);
    }

    Precise sum;
    long double sizes = 0;
    long double norms;
};

/// Over epsilon times the norms of its lines, beyond the rounding of the result.
template <class T>
double worst_error(const Dense<T>& found, const Dense<T>& A, const Dense<T>& B, const Dense<T>& C) {
    long double worst = 0;
    for (Index j = 0; j < C.cols; ++j) {
        for (Index i = j % 3; i < C.rows; i += 3) {
            const Terms terms(A, B, i, j);
            const Precise exact = Precise(C(i, j)) - terms.sum;
            const long double error = std::abs(Precise(found(i, j)) - exact) / unit_roundoff<T>;
            const long double excess =
                (error - std::abs(exact) - std::abs(terms.sum)) / terms.norms;
            if (!(excess <= worst)) worst = std::isnan(excess) ? INFINITY : excess;
        }
    }
    return double(worst);
}

template <class T>
class Emulation : public ::testing::Test {};
TYPED_TEST_SUITE(Emulation, Scalars);

TYPED_TEST(Emulation, HasFullPrecisionInAnyShape) {
    using T = TypeParam;
    std::vector<std::array<Index, 3>> shapes{
        {5, 4, 1}, {128, 96, 32}, {301, 67, 145}, {9, 7, 5000}};
    if (on_gpu()) shapes.insert(shapes.end(), {{2400, 603, 45}, {300, 200, 1100}});
    for (const auto [m, n, k] : shapes) {
        SCOPED_TRACE(fmt::format("{}x{}x{}", m, n, k));
        const Dense<T> A = random_matrix<T>(m, k, 1);
        const Dense<T> B = random_matrix<T>(k, n, 2);
        const Dense<T> C = random_matrix<T>(m, n, 3);
        with_each_kernel(
            [&](Engine& engine) { EXPECT_LE(worst_error(emulated(engine, A, B, C), A, B, C), 2); });
    }
}

/// A line times its own conjugate reaches the product of the norms, for norms all over an octave.
TYPED_TEST(Emulation, TheLargestInnerProductsDoNotWrapAround) {
    using T = TypeParam;
    for (const Index depth : {Index{1}, Index{7}, Encoded::most_depth}) {
        const Dense<T> line = random_matrix<T>(1, depth, 1);
        Dense<T> A(depth > 7 ? 6 : 96, depth);
        for (Index k = 0; k < depth; ++k) {
            for (Index i = 0; i < A.rows; ++i) {
                A(i, k) = line(0, k) *
                          Real<T>(std::exp2(double(i) / double(A.rows)) * (i % 2 == 0 ? 1 : -1));
            }
        }
        const Dense<T> B = applied(Op::adjoint, A);
        const Dense<T> C(A.rows, A.rows);
        with_each_kernel([&](Engine& engine) {
            const double summing = code_of<T> == Code::halves ? 4 + std::sqrt(depth / 32) : 0;
            EXPECT_LE(worst_error(emulated(engine, A, B, C), A, B, C), 2 + summing) << depth;
        });
    }
}

TYPED_TEST(Emulation, IsExactOnSmallIntegers) {
    using T = TypeParam;
    const auto integers = [](Index m, Index n, int seed) {
        Dense<T> X = random_matrix<T>(m, n, seed);
        const View<Real<T>> parts = real_view(X.view());
        for (Real<T>& x : std::span(parts.data, parts.rows * n)) x = std::round(100 * x);
        return X;
    };
    const Dense<T> A = integers(70, 130, 1);
    const Dense<T> B = integers(130, 50, 2);
    with_each_kernel([&](Engine& engine) {
        EXPECT_EQ(emulated(engine, A, B, product(A, B)).entries, Dense<T>(70, 50).entries);
    });
}

/// Scaling by powers of two rounds nothing, so it must change no digit of the result.
TYPED_TEST(Emulation, LosesNoRowOrColumnHoweverSmall) {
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
    const Dense<T> A = random_matrix<T>(100, 70, 1);
    const Dense<T> B = random_matrix<T>(70, 90, 2);
    const Dense<T> C = random_matrix<T>(100, 90, 3);
    with_each_kernel([&](Engine& engine) {
        EXPECT_TRUE(same_bits(emulated(engine, scaled(A, 1, 0), scaled(B, 0, 1), scaled(C, 1, 1)),
                              scaled(emulated(engine, A, B, C), 1, 1)));
    });
}

TYPED_TEST(Emulation, KeepsZerosAndWhatIsNotFiniteToTheirOwnLines) {
    using T = TypeParam;
    Dense<T> A = random_matrix<T>(40, 40, 1);
    Dense<T> B = random_matrix<T>(40, 40, 2);
    Dense<T> C = random_matrix<T>(40, 40, 3);
    A(3, 7) = std::numeric_limits<Real<T>>::infinity();
    B(9, 5) = std::numeric_limits<Real<T>>::quiet_NaN();
    std::ranges::fill(B.column(6), 0);
    C(0, 6) = std::numeric_limits<Real<T>>::denorm_min();
    with_each_kernel([&](Engine& engine) {
        const Dense<T> found = emulated(engine, A, B, C);
        for (Index j = 0; j < 40; ++j) {
            for (Index i = 0; i < 40; ++i) EXPECT_EQ(is_finite(found(i, j)), i != 3 && j != 5);
        }
        EXPECT_EQ(found(0, 6), C(0, 6));
    });
}

/// One row and one column share a more or less small part of the depth, and C may or may not cover
/// for them. The guard must refuse their block if the definition does, and may only if it nearly
/// does.
TYPED_TEST(Emulation, TheGuardKeepsToItsDefinition) {
    using T = TypeParam;
    using Verdict = Guard::Verdict;
    constexpr Index block = Encoded::tile;
    constexpr Index depth = 150;
    with_each_kernel([](Engine& engine) {
        std::mt19937 random(1);
        std::array<int, 2> counts{};
        for (int trial = 0; trial < 16; ++trial) {
            Dense<T> A = random_matrix<T>(block + 9, depth, 1);
            Dense<T> B = random_matrix<T>(depth, block + 9, 2);
            Dense<T> C(A.rows, B.cols);
            const auto place = [&] {
                return random() % 2 == 0 ? Index(random() % block) : block + Index(random() % 9);
            };
            const Index i = place();
            const Index j = place();
            for (Index k = 0; k < depth; ++k) {
                (k % 2 == 0 ? A(i, k) : B(k, j)) *= std::ldexp(1.0F, -trial / 2);
            }
            if (trial % 4 == 3) C(i, j) = -2;

            const Coded<T> a(engine, A, true, Code::magnitudes);
            const Coded<T> b(engine, B, false, Code::magnitudes);
            const Framed<T> c(engine, C);
            const auto on_device = engine.memory().allocate<Verdict>(4, "verdicts");
            const Guard guard{dense_view(on_device.get(), 2, 2), block, block};
            upload(engine, Lane::lead, std::vector(4, Verdict::open), on_device.get());
            engine.kernels<T>().judge(engine.queue(Lane::lead), a.encoded(), b.encoded(), c.view(),
                                      guard);
            const std::vector<Verdict> verdicts = download(engine, Lane::lead, guard.verdicts);

            const Terms terms(A, B, i, j);
            const long double ratio =
                terms.norms / (terms.sizes + std::abs(C(i, j))) / Guard::slack;
            const bool is_refused = verdicts[i / block + j / block * 2] == Verdict::native;
            EXPECT_TRUE(is_refused ? ratio > 0.4 : ratio <= 1) << trial << ": " << ratio;
            EXPECT_EQ(std::ranges::count(verdicts, Verdict::open), is_refused ? 3 : 4);
            ++counts.at(is_refused ? 1 : 0);
        }
        EXPECT_GE(std::ranges::min(counts), 3);
    });
}

}  // namespace
}  // namespace lusolve::testing
