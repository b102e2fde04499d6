// The drop-in beside the real ScaLAPACK, on all that netlib's testers leave out. Needs 6 ranks.
#include <algorithm>
#include <limits>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "scalapack/fixture.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

constexpr std::array types{'s', 'd', 'c', 'z'};

/// A and B, with the pivots of A once it is factored.
struct System {
    System(const BlacsGrid& grid, char type, const Shape& shape_of_a, const Shape& shape_of_b)
        : A(grid, type, shape_of_a), B(grid, type, shape_of_b, 2), ipiv(make_ipiv(A)) {}

    System(const BlacsGrid& grid, char type, const Shape& shape, int nrhs = 3)
        : System(grid, type, shape, with_columns(shape, nrhs)) {}

    static Shape with_columns(Shape shape, int n) {
        shape.n = n;
        return shape;
    }

    /// ScaLAPACK leaves scratch in the entries of IPIV that hold no pivot.
    Ipiv pivots_alone() const {
        Ipiv pivots = make_ipiv(A);
        for (Index i = 0; i < A.local_rows(); ++i) {
            if (A.has_pivot(i)) pivots[i] = ipiv[i];
        }
        return pivots;
    }

    Array A;
    Array B;
    Ipiv ipiv;
};

class Beside : public ::testing::Test {
protected:
    void TearDown() override {
        EXPECT_EQ(take_complaints(), "");
        sleepy_barrier();
    }

    /// Both libraries factor the system. Returns what ScaLAPACK made of it.
    System compare_getrf(System system, int info = 0) const {
        System expected = system;
        EXPECT_EQ(real.getrf(expected.A, expected.ipiv), info);
        EXPECT_EQ(ours.getrf(system.A, system.ipiv), info);
        system.A.expect_like(expected.A);
        EXPECT_EQ(system.ipiv, expected.pivots_alone());
        return expected;
    }

    /// ScaLAPACK's own P?GESV would call the drop-in's P?GETRF, so its two steps stand for it.
    void compare_gesv(System system, int info = 0) const {
        System expected = system;
        EXPECT_EQ(real.getrf(expected.A, expected.ipiv), info);
        if (info == 0) real.getrs("N", expected.A, expected.ipiv, expected.B);
        EXPECT_EQ(ours.gesv(system.A, system.ipiv, system.B), info);
        system.A.expect_like(expected.A);
        system.B.expect_like(expected.B);
        EXPECT_EQ(system.ipiv, expected.pivots_alone());
    }

    void compare_getrs(const System& factored, const char* trans) const {
        System got = factored;
        System expected = factored;
        EXPECT_EQ(real.getrs(trans, expected.A, expected.ipiv, expected.B), 0);
        EXPECT_EQ(ours.getrs(trans, got.A, got.ipiv, got.B), 0);
        got.B.expect_like(expected.B);
        EXPECT_TRUE(got.A.bytes == factored.A.bytes);
        EXPECT_EQ(got.ipiv, factored.ipiv);
    }

    void compare_getri(const System& factored, int info = 0) const {
        System got = factored;
        System expected = factored;
        EXPECT_EQ(real.getri(expected.A, expected.ipiv), info);
        EXPECT_EQ(ours.getri(got.A, got.ipiv), info);
        got.A.expect_like(expected.A);
        EXPECT_EQ(got.ipiv, factored.ipiv);
    }

    /// Every routine, ours on ScaLAPACK's factors.
    void compare_all(const BlacsGrid& grid, char type, const Shape& shape) const {
        if (!grid.has_me()) return;
        SCOPED_TRACE(fmt::format("type {}, order {}, block {}, grid {}x{}", type, shape.n,
                                 shape.row_block, grid.rows, grid.cols));
        const System system(grid, type, shape);
        compare_gesv(system);
        const System factored = compare_getrf(system);
        compare_getrs(factored, "N");
        compare_getri(factored);
    }

    const Library ours = Library::ours();
    const Library real = Library::real();
};

/// With source ranks other than 0, an offset, a margin and a larger LLD.
Shape awkward(int n, int block) {
    return {n, n, block, block, 2 * block, block, 1, 2, 3};
}

TEST_F(Beside, EveryTypeAndRoutine) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    for (const char type : types) {
        compare_all(grid, type, {23, 23, 4});
        compare_all(grid, type, awkward(23, 4));
    }
}

/// For LUSOLVE_PRECISION=mixed.
using Mixed = Beside;

TEST_F(Mixed, GesvLeavesAAloneUnlessItFallsBack) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    for (const char type : types) {
        const System system(grid, type, awkward(23, 4));
        System expected = compare_getrf(system);
        real.getrs("N", expected.A, expected.ipiv, expected.B);
        System got = system;
        EXPECT_EQ(ours.gesv(got.A, got.ipiv, got.B), 0);
        got.B.expect_like(expected.B);
        EXPECT_TRUE(got.A.bytes == system.A.bytes);
        EXPECT_LT(ours.getrs("N", got.A, got.ipiv, got.B), 0);
        take_complaints();
    }
    compare_gesv(System(grid, 'd', awkward(23, 4), 12));
    System singular(grid, 'z', awkward(23, 4));
    singular.A.transform([](Index, Index j, Complex a) { return j == 5 ? 0 : a; });
    compare_gesv(singular, 6);
}

TEST_F(Beside, BlocksFromOneToMoreThanTheOrder) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 2);
    for (const auto& [n, block] : {std::pair{9, 1}, {70, 32}, {66, 33}, {30, 99}, {5, 600}}) {
        compare_all(grid, 'z', {n, n, block});
        compare_all(grid, 'd', awkward(n, std::min(block, 40)));
    }
    compare_all(grid, 'd', awkward(1, 2));
}

TEST_F(Beside, RectangularFactors) {
    const BlacsGrid grid(MPI_COMM_WORLD, 3, 2);
    for (const auto& [m, n] : {std::pair{37, 11}, {11, 37}, {1, 5}, {5, 1}}) {
        for (const int block : {3, 32}) {
            SCOPED_TRACE(fmt::format("{}x{}, block {}", m, n, block));
            Shape shape = awkward(m, block);
            shape.n = n;
            compare_getrf(System(grid, 'c', shape));
        }
    }
}

TEST_F(Beside, Transposes) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 2);
    for (const char type : types) {
        if (!grid.has_me()) break;
        const System factored = compare_getrf(System(grid, type, awkward(19, 3)));
        for (const char* trans : {"n", "T", "transpose", "C", "conjugate transpose"}) {
            SCOPED_TRACE(fmt::format("type {}, {}", type, trans));
            compare_getrs(factored, trans);
        }
    }
}

TEST_F(Beside, RightSidesWithBlocksAndOffsetsOfTheirOwn) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    for (const int block : {4, 32}) {
        for (const auto& [nrhs, col_block] : {std::pair{1, 1}, {7, 1}, {50, 7}}) {
            SCOPED_TRACE(
                fmt::format("block {}, {} columns in blocks of {}", block, nrhs, col_block));
            const Shape B{41, nrhs, block, col_block, block, 5, 0, 1, 2};
            const System system(grid, 'z', awkward(41, block), B);
            compare_gesv(system);
            compare_getrs(compare_getrf(system), "C");
        }
    }
}

TEST_F(Beside, OrdersAndMapsOfGrids) {
    compare_all(BlacsGrid(MPI_COMM_WORLD, 2, 3, "Column"), 'd', awkward(17, 3));
    compare_all(BlacsGrid(MPI_COMM_WORLD, 3, 2, {4, 0, 5, 2, 3, 1}), 'z', awkward(17, 3));
    compare_all(BlacsGrid(MPI_COMM_WORLD, 2, 2, {5, 1, 2, 4}), 'd', awkward(70, 32));
    compare_all(BlacsGrid(MPI_COMM_WORLD, 1, 1, std::vector{3}), 'c', awkward(17, 3));
}

TEST_F(Beside, TwoSubCommunicatorsAtOnce) {
    const int odd = world_rank() % 2;
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, odd, -world_rank(), &half);
    if (odd == 1) {
        compare_all(BlacsGrid(half, 3, 1), 'd', awkward(20, 3));
    } else {
        compare_all(BlacsGrid(half, 1, 3), 'z', awkward(13, 2));
    }
    MPI_Comm_free(&half);
}

TEST_F(Beside, ContextNumbersThatAreReused) {
    std::vector<int> numbers;
    for (const auto& [rows, cols] : {std::pair{2, 3}, {3, 2}, {1, 6}, {2, 3}}) {
        const BlacsGrid grid(MPI_COMM_WORLD, rows, cols);
        numbers.push_back(grid.context);
        compare_gesv(System(grid, 'd', awkward(14, 2)));
    }
    EXPECT_EQ(numbers, std::vector(4, numbers.front()));
}

TEST_F(Beside, TwoGridsInTurn) {
    const BlacsGrid wide(MPI_COMM_WORLD, 2, 3);
    const BlacsGrid tall(MPI_COMM_WORLD, 3, 2, "Column");
    const System first = compare_getrf(System(wide, 'd', awkward(14, 2)));
    const System second = compare_getrf(System(tall, 'd', awkward(14, 2)));
    compare_getrs(first, "N");
    compare_getrs(second, "N");
}

TEST_F(Beside, ScalapackWorksOnOurFactors) {
    const BlacsGrid grid(MPI_COMM_WORLD, 3, 2);
    for (const char type : types) {
        System system(grid, type, awkward(18, 4));
        System expected = compare_getrf(system);
        EXPECT_EQ(ours.getrf(system.A, system.ipiv), 0);
        for (System* each : {&system, &expected}) {
            EXPECT_EQ(real.getrs("T", each->A, each->ipiv, each->B), 0);
            EXPECT_EQ(real.getri(each->A, each->ipiv), 0);
        }
        system.B.expect_like(expected.B);
        system.A.expect_like(expected.A);
    }
}

TEST_F(Beside, FactorsThatTheCallerChanged) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    System system(grid, 'd', {20, 20, 4});
    EXPECT_EQ(ours.gesv(system.A, system.ipiv, system.B), 0);
    system.A.transform([](Index i, Index j, Complex a) { return i == j ? 3.0 * a : a; });
    if (grid.row == 0) system.ipiv[0] = 20 + 1 - system.ipiv[0];

    System expected = system;
    EXPECT_EQ(ours.getrs("N", system.A, system.ipiv, system.B), 0);
    EXPECT_EQ(real.getrs("N", expected.A, expected.ipiv, expected.B), 0);
    system.B.expect_like(expected.B);
    EXPECT_EQ(ours.getri(system.A, system.ipiv), 0);
    EXPECT_EQ(real.getri(expected.A, expected.ipiv), 0);
    system.A.expect_like(expected.A);
}

TEST_F(Beside, IpivNeedsOnlyTheLocalRows) {
    const BlacsGrid grid(MPI_COMM_WORLD, 3, 2);
    for (const int n : {1, 5, 18}) {
        System system(grid, 'z', {n, n, 4});
        EXPECT_EQ(ours.gesv(system.A, system.ipiv, system.B), 0);
        EXPECT_EQ(ours.getrs("T", system.A, system.ipiv, system.B), 0);
        EXPECT_EQ(ours.getri(system.A, system.ipiv), 0);
        EXPECT_EQ(std::ranges::find(system.ipiv, unwritten) - system.ipiv.begin(),
                  system.A.local_rows());
        EXPECT_EQ(std::ranges::count(system.ipiv, unwritten), 4);
    }
}

TEST_F(Beside, SingularMatrices) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    for (const int block : {4, 32}) {
        for (const int column : {0, 17, 39}) {
            SCOPED_TRACE(fmt::format("block {}, zero column {}", block, column));
            System system(grid, column == 17 ? 'z' : 'd', awkward(40, block));
            system.A.transform([=](Index, Index j, Complex a) { return j == column ? 0 : a; });
            compare_gesv(system, column + 1);
            compare_getri(compare_getrf(system, column + 1), column + 1);
        }
    }
}

bool is_finite(Complex x) {
    return std::isfinite(x.real()) && std::isfinite(x.imag());
}

TEST_F(Beside, SolvingWithSingularFactorsGivesNothingFinite) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    System system(grid, 'd', awkward(12, 2));
    system.A.transform([](Index, Index j, Complex a) { return j == 11 ? 0 : a; });
    for (const Library& library : {real, ours}) {
        System factored = compare_getrf(system, 12);
        EXPECT_EQ(library.getrs("N", factored.A, factored.ipiv, factored.B), 0);
        EXPECT_TRUE(std::ranges::none_of(factored.B.entries(), is_finite));
    }
}

// ScaLAPACK returns from a matrix of one row without looking at it.
TEST_F(Beside, AZeroOfOrderOneIsSingular) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    System system(grid, 'd', {1, 1, 2});
    system.A.transform([](Index, Index, Complex) { return 0; });
    EXPECT_EQ(ours.gesv(system.A, system.ipiv, system.B), 1);
}

// What ScaLAPACK makes of a NaN depends on its BLAS, so it is no oracle here.
TEST_F(Beside, NanSpreadsToTheSolution) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    for (const char type : types) {
        System system(grid, type, awkward(40, type == 'd' ? 32 : 3));
        system.A.transform([](Index i, Index j, Complex a) {
            return i == 25 && j == 7 ? std::numeric_limits<double>::quiet_NaN() : a;
        });
        EXPECT_EQ(ours.gesv(system.A, system.ipiv, system.B), 0);
        EXPECT_TRUE(std::ranges::none_of(system.B.entries(), is_finite));
        EXPECT_EQ(ours.getri(system.A, system.ipiv), 0);  // so the pivots are in range
    }
}

TEST_F(Beside, EmptyProblems) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    compare_all(grid, 'd', awkward(0, 2));
    compare_all(grid, 'z', {0, 0, 2});
    compare_getrf(System(grid, 'd', {0, 5, 2}));
    compare_getrf(System(grid, 'd', {5, 0, 2}));
    for (const int block : {2, 32}) {
        const System no_right_sides(grid, 'd', awkward(7, block), 0);
        compare_gesv(no_right_sides);
        compare_getrs(no_right_sides, "N");
    }
}

TEST_F(Beside, LldOfARankWithoutColumns) {
    const BlacsGrid grid(MPI_COMM_WORLD, 2, 3);
    System system(grid, 'd', {12, 12, 2}, 1);
    if (grid.col != 0) system.B.descriptor[lld] = 1;
    compare_gesv(system);
}

}  // namespace
}  // namespace lusolve::testing
