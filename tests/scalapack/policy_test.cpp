#include "scalapack/policy.hpp"

#include <gtest/gtest.h>

namespace lusolve::scalapack {
namespace {

TEST(Policy, KnowsACardWithFewDoublePrecisionUnits) {
    const auto prefers = [](char type, double single_flops, double double_flops) {
        Policy policy(64);
        policy.note_started(1, single_flops, double_flops);
        return policy.prefers_gpus({type, Routine::getrf, {40000, 40000}});
    };
    EXPECT_TRUE(prefers('z', 67e12, 33e12));
    EXPECT_FALSE(prefers('z', 92e12, 1.4e12));
    EXPECT_TRUE(prefers('c', 92e12, 1.4e12));
}

}  // namespace
}  // namespace lusolve::scalapack
