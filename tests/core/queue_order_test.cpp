// A GPU runs its streams in any order that the fences allow. These devices take the orders that
// expose a missing fence, and must give the bits of the ordinary one.
#include <random>

#include "device/host/host_device.hpp"
#include "driver/solver.hpp"
#include "solve/multiply.hpp"
#include "solve/solve.hpp"
#include "support/lapack.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

/// Runs nothing until somebody waits for it.
class PostponingDevice : public HostDevice {
public:
    PostponingDevice() : HostDevice(small_tuning()) {}

    bool advance(const Event& awaited) override {
        HostQueue* queue = &dynamic_cast<const HostEvent&>(awaited).queue();
        while (queue->blocker() != nullptr) queue = queue->blocker();
        return queue->step();
    }
};

/// Lets one lane race ahead of the postponed others.
template <Lane hasty>
class HastyDevice final : public PostponingDevice {
public:
    bool advance(const Event& awaited) override {
        return queue(hasty).step() || PostponingDevice::advance(awaited);
    }
};

class ShufflingDevice final : public HostDevice {
public:
    ShufflingDevice() : HostDevice(small_tuning()) {}

    bool advance(const Event& awaited) override {
        return queue(lanes.at(random_() % lanes.size())).step() || HostDevice::advance(awaited);
    }

private:
    std::mt19937 random_{static_cast<unsigned>(world_rank())};
};

class LocklessDevice final : public PostponingDevice {
public:
    bool lock(void* /*memory*/, Index /*bytes*/) override { return false; }
};

void add_streamed_results(Engine& engine, const DeviceMatrix<double>& A, bool emulates,
                          std::vector<Dense<double>>& results) {
    DeviceMatrix<double> LU = streamed_copy(engine, A, 24);
    const Index units = engine.grid().shape.cols == 1 ? 4 : 1;
    const LuMethod method = in_slabs(engine, LU, units, emulates);
    scale(engine, {.columns = std::vector(A.cols(), 2.0)}, LU);
    const Factors<double> factors{LU, LuPlan<double>(engine, LU.layout(), method).factor(LU)};
    results.push_back(collect(engine, LU));
    for (const Index nrhs : {2, 20}) {
        DeviceMatrix<double> X = distribute(engine, random_matrix<double>(A.rows(), nrhs, 2), 16);
        lu_solve(engine, factors, X, emulates ? Op::none : Op::transpose, method.update);
        results.push_back(collect(engine, X));
    }
}

/// The factors, the solutions and their residuals, for few and for many right-hand sides.
std::vector<Dense<double>> results_on(GridShape shape, const Backend& backend) {
    const TestGrid grid(shape, backend);
    if (!grid.engine) return {};
    Engine& engine = *grid.engine;
    const DeviceMatrix<double> A = distribute(engine, random_matrix<double>(190, 190, 1), 16);
    DeviceMatrix<double> LU(engine, A.layout(), "LU");
    copy(engine, A, LU);
    const Pivots pivots = lu_factor(engine, LU);
    std::vector<Dense<double>> results{collect(engine, LU)};
    for (const Index nrhs : {2, 50}) {
        DeviceMatrix<double> B = distribute(engine, random_matrix<double>(190, nrhs, 2), 16);
        DeviceMatrix<double> X(engine, B.layout(), "X");
        copy(engine, B, X);
        lu_solve(engine, Factors<double>{LU, pivots}, X);
        subtract_product(engine, A, X, B);
        results.push_back(collect(engine, X));
        results.push_back(collect(engine, B));
    }

    // Groups of emulated updates. The guard refuses some blocks of the sparse rows.
    Dense<double> patchy = random_matrix<double>(150, 150, 3);
    for (Index j = 0; j < 100; ++j) patchy(149, j) = patchy(j, 120) = j % 37 == 0 ? 0.01 : 0;
    patchy(0, 120) = patchy(149, 120) = 0;
    for (const bool is_guarded : {true, false}) {
        DeviceMatrix<double> P = distribute(engine, patchy, 16);
        UpdateMethod method = forced<double>(engine, P.layout());
        method.is_guarded = is_guarded;
        const Factors<double> factors{P, LuPlan<double>(engine, P.layout(), {method}).factor(P)};
        DeviceMatrix<double> X = distribute(engine, random_matrix<double>(150, 20, 2), 16);
        lu_solve(engine, factors, X, Op::none, method);
        results.push_back(collect(engine, P));
        results.push_back(collect(engine, X));
    }

    add_streamed_results(engine, A, false, results);
    add_streamed_results(engine, distribute(engine, patchy, 16), true, results);

    // Its pivots grow, so the driver scales, shuffles and refines.
    Dense<double> hard = wilkinson<double>(40);
    for (double& entry : hard.column(7)) entry *= 1e-9;
    const DeviceMatrix<double> H = distribute(engine, hard, 16);
    Solver<double> solver(engine, H, Custody::keep, {}, {.to_last_digit = true},
                          MemoryBudget::unlimited(engine, 1));
    solver.factor();
    for (const Index nrhs : {2, 9}) {
        DeviceMatrix<double> X = distribute(engine, random_matrix<double>(40, nrhs, 2), 16);
        solver.solve(X, Op::transpose).require();
        results.push_back(collect(engine, X));
    }
    return results;
}

template <class Odd>
class QueueOrder : public ::testing::Test {};
using OddDevices = ::testing::Types<PostponingDevice, HastyDevice<Lane::side>,
                                    HastyDevice<Lane::bulk>, HastyDevice<Lane::load>,
                                    HastyDevice<Lane::store>, ShufflingDevice, LocklessDevice>;
TYPED_TEST_SUITE(QueueOrder, OddDevices);

TYPED_TEST(QueueOrder, ChangesNoBit) {
    Backend odd = cpu_backend();
    odd.make_device = [] { return std::make_unique<TypeParam>(); };
    for (const GridShape shape : test_grids()) {
        const auto expected = results_on(shape, cpu_backend(small_tuning()));
        const auto results = results_on(shape, odd);
        for (std::size_t i = 0; i < expected.size(); ++i) {
            EXPECT_TRUE(same_bits(results.at(i), expected[i])) << shape.text() << ", result " << i;
        }
        sleepy_barrier();
    }
}

}  // namespace
}  // namespace lusolve::testing
