#include "commands/bench/scalapack.hpp"

#include "factor/lu.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

template <class T>
class BesideScalapack : public ::testing::Test {};
TYPED_TEST_SUITE(BesideScalapack, Scalars);

TYPED_TEST(BesideScalapack, PivotsAndFactorsAgree) {
    using T = TypeParam;
    for (const GridShape shape : test_grids()) {
        if (const TestGrid grid(shape, cpu_backend(small_tuning())); grid.engine) {
            Engine& engine = *grid.engine;
            const bench::Scalapack scalapack(grid.comm, shape);
            for (const auto [m, n, block] :
                 {std::array{1, 1, 4}, {7, 7, 8}, {200, 200, 32}, {61, 37, 5}, {37, 61, 5}}) {
                SCOPED_TRACE(fmt::format("{}x{} on {}", m, n, shape.text()));
                const Dense<T> A = random_matrix<T>(m, n, 9);
                DeviceMatrix<T> ours = distribute(engine, A, block, shape.rows - 1, shape.cols - 1);
                DeviceMatrix<T> theirs =
                    distribute(engine, A, block, shape.rows - 1, shape.cols - 1);
                const Pivots pivots = lu_factor(engine, ours);
                const auto expected = scalapack.factor(theirs);

                EXPECT_EQ(pivots.info, expected.info);
                const Axis& rows = ours.layout().rows;
                for (Index i = 0; i < rows.local(std::min(m, n)); ++i) {
                    EXPECT_EQ(pivots.rows[rows.global(i)] + 1, expected.pivots[i]);
                }
                const Dense<T> LU = collect(engine, theirs);
                EXPECT_LE(norm(difference(collect(engine, ours), LU)),
                          10 * n * unit_roundoff<T> * norm(LU));
            }
        }
        sleepy_barrier();
    }
}

}  // namespace
}  // namespace lusolve::testing
