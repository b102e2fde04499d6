// The contract of Kernels, for whichever back end is under test.
#include <numeric>
#include <random>

#include "device/local.hpp"

namespace lusolve::testing {
namespace {

template <class T>
class Kernel : public ::testing::Test {};
TYPED_TEST_SUITE(Kernel, Scalars);

/// `count` different rows of `m`, as a column.
Dense<Index> some_rows(Index m, Index count, std::uint64_t seed) {
    Dense<Index> rows(m, 1);
    std::iota(rows.entries.begin(), rows.entries.end(), Index{0});
    std::ranges::shuffle(rows.entries, std::mt19937_64(seed));
    rows.entries.resize(rows.rows = count);
    return rows;
}

TYPED_TEST(Kernel, PanelsAreLapacks) {
    in_a_body([](Engine& engine) {
        for (const auto [m, n] :
             {std::array{1, 1}, {33, 33}, {300, 17}, {257, 129}, {1000, 300}, {9001, 70}}) {
            expect_lapacks_panels<TypeParam>(engine, m, n);
        }
    });
}

/// A dominant diagonal makes LAPACK swap nothing either.
TYPED_TEST(Kernel, FactorsWithoutPivoting) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        const auto factored = [&](const Dense<T>& A) {
            const Framed<T> a(engine, A);
            const Framed<Index> list(engine, Dense<Index>(A.cols + 1, 1, -1));
            engine.kernels<T>().factor_unpivoted(engine.queue(Lane::lead), a.view(),
                                                 list.view().data);
            std::vector<Index> rows = list.fetch().entries;
            const Index info = rows.back();
            rows.pop_back();
            return std::pair(a.fetch(), Pivots{rows, info});
        };
        for (const auto [m, n] : {std::array{1, 1}, {33, 33}, {300, 17}, {257, 129}}) {
            Dense<T> A = generated<T>({Generator::Kind::dominant, 1}, m, n);
            const auto [LU, pivots] = factored(A);
            expect_lapacks_factors(A, LU, pivots);
            std::ranges::fill(A.column(n / 2), T{});
            A(m - 1, n / 2) = T(m == 1 ? 0 : 1);
            EXPECT_EQ(factored(A).second.info, n / 2 + 1);
        }
    });
}

TYPED_TEST(Kernel, SubtractsAProduct) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        for (const auto [m, n, k] : {std::array{5, 3, 0},
                                     {0, 3, 2},
                                     {1, 1, 1},
                                     {700, 1, 131},
                                     {70, 3, 300},
                                     {67, 45, 130}}) {
            const Dense<T> A = random_matrix<T>(m, k, 1);
            const Dense<T> B = random_matrix<T>(k, n, 2);
            Dense<T> C = random_matrix<T>(m, n, 3);
            const Framed<T> a(engine, A);
            const Framed<T> b(engine, B);
            const Framed<T> c(engine, C);
            engine.kernels<T>().subtract_product(engine.queue(Lane::lead), a.view(), b.view(),
                                                 c.view());
            for (Index j = 0; j < n; ++j) {
                for (Index l = 0; l < k; ++l) {
                    for (Index i = 0; i < m; ++i) C(i, j) -= A(i, l) * B(l, j);
                }
            }
            EXPECT_LE(norm(difference(c.fetch(), C)), 20 * unit_roundoff<T> * norm(C));
        }
    });
}

template <class T>
Dense<T> triangle_of(Dense<T> A, Triangle triangle) {
    for (Index j = 0; j < A.cols; ++j) {
        for (Index i = 0; i < A.rows; ++i) {
            if (triangle == Triangle::upper ? i > j : i <= j) A(i, j) = T(i == j ? 1 : 0);
        }
    }
    return A;
}

/// Substitution is backward stable, however ill-conditioned the triangle is.
TYPED_TEST(Kernel, SolvesWithATriangle) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        for (const auto [n, columns] : {std::array{0, 3},
                                        {4, 0},
                                        {1, 1},
                                        {31, 7},
                                        {128, 1},
                                        {97, 1100},
                                        {700, 1},
                                        {545, 3},
                                        {1283, 2},
                                        {300, 70}}) {
            Dense<T> LU = generated<T>({Generator::Kind::graded, 1}, n, n);
            lapack_factor(LU);
            const Dense<T> B = random_matrix<T>(n, columns, 2);
            for (const Triangle triangle : {Triangle::unit_lower, Triangle::upper}) {
                for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
                    const Framed<T> a(engine, LU);
                    const Framed<T> b(engine, B);
                    engine.kernels<T>().solve_triangle(engine.queue(Lane::lead), triangle,
                                                       {a.view(), op}, b.view());
                    const Dense<T> A = applied(op, triangle_of(LU, triangle));
                    const Dense<T> X = b.fetch();
                    EXPECT_LE(norm(minus_product(B, A, X)),
                              4 * unit_roundoff<T> * norm(A) * norm(X))
                        << n << "x" << columns << ", op " << static_cast<char>(op);
                }
            }
        }
    });
}

TYPED_TEST(Kernel, MovesRowsAllAtOnce) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        for (const auto [m, n, count] : {std::array{9, 4, 0},
                                         {9, 1, 9},
                                         {500, 700, 101},
                                         {9000, 9, 9000},
                                         {13001, 3, 7000},
                                         {70000, 5, 69000}}) {
            const Dense<T> A = random_matrix<T>(m, n, 1);
            const Dense<Index> from = some_rows(m, count, 2);
            Dense<Index> to = from;
            std::ranges::shuffle(to.entries, std::mt19937_64(count));
            Dense<T> expected = A;
            for (Index j = 0; j < n; ++j) {
                for (Index i = 0; i < count; ++i) expected(to(i, 0), j) = A(from(i, 0), j);
            }
            const Framed<T> a(engine, A);
            const Framed<T> scratch(engine, Dense<T>(count, 2));
            const Framed<Index> sources(engine, from);
            const Framed<Index> targets(engine, to);
            engine.kernels<T>().move_rows(engine.queue(Lane::lead), a.view(), sources.view().data,
                                          targets.view().data, scratch.view());
            EXPECT_TRUE(same_bits(a.fetch(), expected)) << count << " moves";
            scratch.fetch();
        }
    });
}

TYPED_TEST(Kernel, GathersAndScattersRows) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        const Dense<T> A = random_matrix<T>(300, 41, 1);
        const Dense<Index> rows = some_rows(300, 77, 2);
        Dense<T> picked(77, 41);
        Dense<T> spread(300, 41);
        for (Index j = 0; j < 41; ++j) {
            for (Index i = 0; i < 77; ++i) spread(rows(i, 0), j) = picked(i, j) = A(rows(i, 0), j);
        }
        const Framed<Index> list(engine, rows);
        const Framed<T> a(engine, A);
        const Framed<T> packed(engine, Dense<T>(77, 41));
        const Framed<T> b(engine, Dense<T>(300, 41));
        Queue& queue = engine.queue(Lane::lead);
        engine.kernels<T>().gather_rows(queue, a.view(), list.view().data, packed.view());
        engine.kernels<T>().scatter_rows(queue, packed.view(), list.view().data, b.view());
        EXPECT_TRUE(same_bits(packed.fetch(), picked));
        EXPECT_TRUE(same_bits(b.fetch(), spread));
    });
}

TYPED_TEST(Kernel, TransposesAndAdds) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        const Dense<T> A = random_matrix<T>(70, 133, 1);
        Dense<T> sum = random_matrix<T>(133, 70, 2);
        const Framed<T> a(engine, A);
        const Framed<T> flipped(engine, Dense<T>(133, 70));
        const Framed<T> b(engine, sum);
        engine.kernels<T>().transpose(engine.queue(Lane::lead), a.view(), flipped.view());
        engine.kernels<T>().add(engine.queue(Lane::lead), flipped.view(), b.view());
        for (Index j = 0; j < 70; ++j) {
            for (Index i = 0; i < 133; ++i) sum(i, j) += A(j, i);
        }
        EXPECT_TRUE(same_bits(b.fetch(), sum));
    });
}

TYPED_TEST(Kernel, OrthogonalizesAgainstBlocks) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        for (const auto [m, k, blocks] :
             {std::array{0, 2, 3}, {7, 0, 2}, {1, 1, 1}, {2500, 3, 4}}) {
            const Dense<T> V = random_matrix<T>(m, Index{blocks} * k, 1);
            const Dense<T> W = random_matrix<T>(m, k, 2);
            Dense<T> products(blocks, k);
            Dense<T> rest = W;
            for (Index c = 0; c < V.cols; ++c) {
                T& product = products(c / k, c % k);
                for (Index i = 0; i < m; ++i) product += conjugate(V(i, c)) * W(i, c % k);
                for (Index i = 0; i < m; ++i) rest(i, c % k) -= product * V(i, c);
            }
            const Framed<T> v(engine, V);
            const Framed<T> w(engine, W);
            const Framed<T> found(engine, Dense<T>(blocks, k, 9));
            Queue& queue = engine.queue(Lane::lead);
            engine.kernels<T>().overlaps(queue, v.view(), w.view(), found.view());
            engine.kernels<T>().subtract_combinations(queue, v.view(), found.view(), w.view());
            const double tolerance = 200 * unit_roundoff<T>;
            EXPECT_LE(norm(difference(found.fetch(), products)), tolerance * norm(products));
            EXPECT_LE(norm(difference(w.fetch(), rest)), tolerance * norm(rest));
        }
    });
}

TYPED_TEST(Kernel, SurveysRowsAndColumns) {
    using T = TypeParam;
    static constexpr double infinity = std::numeric_limits<double>::infinity();
    in_a_body([](Engine& engine) {
        Dense<T> A(300, 40, -2);
        A(299, 5) = 7;
        A(17, 39) = std::numeric_limits<Real<T>>::quiet_NaN();
        const Framed<T> a(engine, A);
        const Framed<double> halves(engine, Dense<double>(300, 1, 0.5));
        const auto sizes = engine.memory().allocate<Sizes>(340, "sizes");
        Dense<Index> counted(40, 1, 300);
        counted(7, 0) = 33;
        const Framed<Index> heights(engine, counted);
        Queue& queue = engine.queue(Lane::lead);
        engine.kernels<T>().survey_rows(queue, a.view(), {.columns = halves.view().data},
                                        sizes.get());
        engine.kernels<T>().survey_columns(
            queue, a.view(), {.rows = halves.view().data, .bottoms = heights.view().data},
            sizes.get() + 300);

        std::vector<std::pair<double, double>> expected(300, {40, 1});
        expected.resize(340, {300, 1});
        expected[299] = {42.5, 3.5};
        expected[300 + 7] = {33, 1};
        expected[300 + 5] = {302.5, 3.5};
        expected[17] = expected[300 + 39] = {infinity, infinity};
        std::vector<std::pair<double, double>> found;
        for (const Sizes line : download(engine, Lane::lead, dense_view(sizes.get(), 340, 1))) {
            found.emplace_back(line.sum, line.largest);
        }
        EXPECT_EQ(found, expected);
    });
}

TYPED_TEST(Kernel, ScalesBeyondTheRangeOfItsType) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        Dense<T> A = random_matrix<T>(300, 9, 1);
        Dense<double> rows(300, 1, 0x1p200);
        Dense<double> columns(9, 1, 0x1p-199);
        rows(299, 0) = 0x1p198;
        columns(4, 0) = 0x1p-202;
        const Framed<double> r(engine, rows);
        const Framed<double> c(engine, columns);
        const Framed<T> a(engine, A);
        const Framed<Single<T>> b(engine, Dense<Single<T>>(300, 9));
        const Weights scales{r.view().data, c.view().data};
        engine.kernels<T>().demote(engine.queue(Lane::lead), scales, a.view(), b.view());
        engine.kernels<T>().scale(engine.queue(Lane::lead), scales, a.view());

        Dense<Single<T>> rounded(300, 9);
        for (Index j = 0; j < 9; ++j) {
            for (Index i = 0; i < 300; ++i) {
                rounded(i, j) = Single<T>(A(i, j) *= Real<T>(rows(i, 0) * columns(j, 0)));
            }
        }
        EXPECT_TRUE(same_bits(a.fetch(), A));
        EXPECT_TRUE(same_bits(b.fetch(), rounded));

        engine.kernels<T>().promote(engine.queue(Lane::lead), b.view(), a.view());
        std::ranges::copy(rounded.entries, A.entries.begin());
        EXPECT_TRUE(same_bits(a.fetch(), A));
    });
}

TYPED_TEST(Kernel, GeneratesTheFormulasBits) {
    using T = TypeParam;
    in_a_body([](Engine& engine) {
        const Layout layout{{90, 7, 2, 1, 0}, {90, 7, 3, 0, 2}};
        for (const auto& [name, kind] : generator_kinds) {
            const Generator generator{kind, 5};
            const Dense<T> expected = local_part(generated<T>(generator, 90, 90), layout);
            const Framed<T> a(engine, Dense<T>(expected.rows, expected.cols));
            for_each_piece({0, expected.cols}, 11, [&](Range slab) {
                engine.kernels<T>().generate(engine.queue(Lane::lead), generator, layout,
                                             slab.begin, a.view().column_range(slab));
            });
            if (kind == Generator::Kind::helmholtz) {  // sines differ between back ends
                EXPECT_LT(distance(a.fetch(), expected), 1000 * unit_roundoff<T>);
            } else {
                EXPECT_TRUE(same_bits(a.fetch(), expected)) << name;
            }
        }
    });
}

}  // namespace
}  // namespace lusolve::testing
