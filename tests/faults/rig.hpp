#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "faults/injector.hpp"
#include "faults/job.hpp"
#include "faults/outcome.hpp"
#include "support/world.hpp"

namespace lusolve::testing {

struct RigOptions {
    double timeout = 60;
    bool from_scratch = false;  ///< Each run has a team and an engine of its own.
    Job job;
};

/// A faulty back end on a 2x2 grid, with a job in a folder of its own and a clean run of it to
/// compare with. All of it is collective over a world of four.
class Rig {
public:
    static constexpr int ranks = 4;

    explicit Rig(const RigOptions& options = {});
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig();

    /// The engine that all runs share, unless they are from scratch.
    Engine& engine() { return *grid_.value().engine; }
    const Job& job() const { return job_; }
    Injector& injector() { return injector_; }

    /// How many points of a site the clean run passed on a rank.
    Index points(Site site, int rank) const { return points_.at(site).at(rank); }

    /// A fault at the middle one of those points.
    Fault halfway(Kind kind, Site site, int rank) const {
        return {kind, site, rank, points(site, rank) / 2};
    }

    /// What this rank was warned of in the last attempt.
    const std::vector<std::string>& warnings() const { return warnings_; }

    /// Runs the job with `faults`, and checks all that holds whatever they are: one outcome, a
    /// failure within `seconds` of the first fault; all memory returned; no file left over; and
    /// either the clean run's bits, or the older output intact and those bits from the next run.
    Outcome attempt(const Faults& faults, double seconds = 5);

    /// The same checks for other `calls`, which must fail.
    Outcome attempt_calls(const std::function<void()>& calls, const Faults& faults = {},
                          double seconds = 5);

private:
    void run_job();
    void run_clean_job();
    Outcome run(const std::function<void()>& calls, const Faults& faults, double seconds);
    void expect_files(const std::string& output) const;
    void expect_clean_result() const;
    Index free_device_memory();

    Injector injector_;
    std::atomic<double> first_strike_ = 0;
    std::vector<std::string> warnings_;
    TeamOptions team_options_;
    std::optional<TestGrid> grid_;
    std::unique_ptr<Device> gauge_;
    Job job_;
    std::vector<double> solutions_;
    Index attempts_ = 0;

    // Of the clean run.
    std::map<Site, std::vector<Index>> points_;
    std::vector<double> clean_solutions_;
    std::string clean_output_;
    Index clean_allocations_ = 0;
    Index clean_free_memory_ = 0;
};

/// LUSOLVE_TEST_CASES limits each test to a seeded sample of that many cases.
Index most_cases();

/// Whether `outcome` is what `fault` causes, from the rank that it struck.
::testing::AssertionResult caused_by(const Fault& fault, const Outcome& outcome);

}  // namespace lusolve::testing
