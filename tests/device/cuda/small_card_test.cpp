// The paths that this card takes only for very large matrices, or that only older cards take.
#include "device/cuda/cuda_device.hpp"
#include "device/local.hpp"

namespace lusolve::testing {
namespace {

template <class T>
class SmallCard : public ::testing::Test {
protected:
    void SetUp() override {
        if (!on_gpu()) GTEST_SKIP() << "set LUSOLVE_TEST_BACKEND=cuda on a machine with a GPU";
    }

    /// Runs `test(engine, limits)`, which may change the limits for its own duration.
    template <class Test>
    static void with_own_limits(const Test& test) {
        in_a_body([&](Engine& engine) {
            gpu::Limits& limits = dynamic_cast<CudaDevice&>(engine.device()).limits();
            const gpu::Limits original = limits;
            test(engine, limits);
            limits = original;
        });
    }

    /// Factors panels of each height as a card would that holds only `blocks` blocks at once,
    /// in a cluster or not.
    static void expect_lapacks_panels_with(int blocks, bool clusters,
                                           std::initializer_list<Index> heights) {
        with_own_limits([&](Engine& engine, gpu::Limits& limits) {
            limits.most_panel_blocks = blocks;
            limits.cluster_blocks = std::min(limits.cluster_blocks, clusters ? blocks : 0);
            for (const Index m : heights) expect_lapacks_panels<T>(engine, m, 150);
        });
    }
};
TYPED_TEST_SUITE(SmallCard, Scalars);

TYPED_TEST(SmallCard, PanelsInASmallClusterAreLapacks) {
    this->expect_lapacks_panels_with(3, true, {700, 1500, 3000});
}

TYPED_TEST(SmallCard, PanelsWithoutClustersAreLapacks) {
    this->expect_lapacks_panels_with(3, false, {700, 1500, 3000, 6000, 12000});
}

TYPED_TEST(SmallCard, PanelsBeyondTheRegistersAreLapacks) {
    this->expect_lapacks_panels_with(3, false, {12400});
    this->expect_lapacks_panels_with(1, false, {4200});
    this->expect_lapacks_panels_with(0, false, {150});
}

TYPED_TEST(SmallCard, RepackedProductsAreRightInAnyPieces) {
    using T = TypeParam;
    this->with_own_limits([](Engine& engine, gpu::Limits& limits) {
        limits.least_repacked_rows = 1;
        const Dense<T> A = random_matrix<T>(701, 45, 1);
        const Dense<T> B = random_matrix<T>(45, 603, 2);
        const Dense<T> C = random_matrix<T>(701, 603, 3);
        const Dense<T> expected = minus_product(C, A, B);
        for (const Index size : {45 * 600, 45 * 700 + 1, 45 * 4000}) {
            const Framed<T> a(engine, A);
            const Framed<T> b(engine, B);
            const Framed<T> c(engine, C);
            const Framed<T> scratch(engine, Dense<T>(size, 1));
            engine.kernels<T>().subtract_large_product(engine.queue(Lane::lead), a.view(), b.view(),
                                                       c.view(),
                                                       std::span(scratch.view().data, size));
            EXPECT_LE(norm(difference(c.fetch(), expected)),
                      20 * unit_roundoff<T> * norm(expected));
            EXPECT_GT(norm(scratch.fetch()), 0);
        }
    });
}

}  // namespace
}  // namespace lusolve::testing
