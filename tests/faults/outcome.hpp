#pragma once

#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "grid/error.hpp"

namespace lusolve::testing {

/// How some calls ended.
struct Outcome {
    Status status = Status::ok;
    std::string message;

    /// Whether it has this status, and a message with all of `parts` in it.
    ::testing::AssertionResult is(Status expected,
                                  const std::vector<std::string>& parts = {}) const;
};

/// Collective over the world, which must therefore still work afterwards. Runs `calls`, and checks
/// that they ended alike on all ranks that did not throw `Leaving`. Returns that outcome on all.
/// A hang ends the launch.
Outcome outcome_of(const std::function<void()>& calls);

/// Names the running case in failures, and in the last words of a launch that hangs.
class Trace {
public:
    explicit Trace(const std::string& name);

private:
    ::testing::ScopedTrace trace_;
};

/// Collective. Whether the test has failed on any rank, so that all can stop together.
bool failed_anywhere();

/// "rank 2 (host)", for ranks that share a host.
std::string rank_name(int rank);

/// Whether MPI lets a body have a thread of its own.
bool threaded();

}  // namespace lusolve::testing
