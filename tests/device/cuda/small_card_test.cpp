// The paths that a large card takes only for very tall panels, and a small one much sooner.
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

    /// Factors panels of each height as a card would that holds only `blocks` blocks at once,
    /// in a cluster or not.
    static void expect_lapacks_panels_with(int blocks, bool clusters,
                                           std::initializer_list<Index> heights) {
        in_a_body([&](Context& context) {
            gpu::Limits& limits = dynamic_cast<CudaDevice&>(context.device()).limits();
            const gpu::Limits own = limits;
            limits.most_panel_blocks = blocks;
            limits.cluster_blocks = std::min(own.cluster_blocks, clusters ? blocks : 0);
            for (const Index m : heights) expect_lapacks_panels<T>(context, m, 150);
            limits = own;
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
    this->expect_lapacks_panels_with(1, false, {4200});
    this->expect_lapacks_panels_with(0, false, {150});
}

}  // namespace
}  // namespace lusolve::testing
