#include "faults/rig.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <limits>

#include <unistd.h>

#include "faults/faulty_backend.hpp"

namespace lusolve::testing {
namespace {

namespace fs = std::filesystem;

constexpr double never = std::numeric_limits<double>::infinity();

/// What a GPU's driver and NCCL may keep for themselves.
constexpr Index device_memory_slack = 8 * MiB;

fs::path make_shared_folder() {
    // In memory if possible: every run ends with an fsync.
    const bool in_memory = access("/dev/shm", W_OK) == 0;
    std::string name =
        (in_memory ? "/dev/shm" : fs::temp_directory_path()) / "lusolve-faults-XXXXXX";
    if (world_rank() == 0) {
        EXPECT_NE(mkdtemp(name.data()), nullptr);
    }
    MPI_Bcast(name.data(), narrow(std::ssize(name)), MPI_CHAR, 0, MPI_COMM_WORLD);
    return name;
}

/// Empty if there is no such file.
std::string contents(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

Rig::Rig(const RigOptions& options)
    : team_options_{.timeout = options.timeout,
                    .signal = &injector_.signal,
                    .warn = [this](const std::string& text) { warnings_.push_back(text); }},
      gauge_(test_backend().make_device()),
      job_(options.job) {
    injector_.before_strike = [this] {
        first_strike_ = std::min<double>(first_strike_, host_clock());
    };
    job_.folder = make_shared_folder();
    if (world_rank() == 0) job_.write_inputs();
    sleepy_barrier();
    if (!options.from_scratch) {
        grid_.emplace(GridShape{2, 2}, faulty_backend(injector_), team_options_);
    }

    clean_allocations_ = injector_.allocations;
    run_clean_job();
    for (const Site site : sites) {
        const Index mine = injector_.passed(site);
        points_[site].resize(ranks);
        MPI_Allgather(&mine, 1, MPI_INT64_T, points_[site].data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
    }
    clean_solutions_ = solutions_;
    if (world_rank() == 0) clean_output_ = contents(job_.output());
    clean_free_memory_ = free_device_memory();
}

Rig::~Rig() {
    injector_.arm({});
    if (world_rank() == 0) fs::remove_all(job_.folder);
    sleepy_barrier();
}

Outcome Rig::attempt(const Faults& faults, double seconds) {
    return attempt_calls([this] { run_job(); }, faults, seconds);
}

Outcome Rig::attempt_calls(const std::function<void()>& calls, const Faults& faults,
                           double seconds) {
    std::string names;
    for (const Fault& fault : faults) names += fault.text() + "; ";
    const Trace trace(names);

    const std::string older = ++attempts_ % 2 == 0 ? "an older output" : "";
    if (world_rank() == 0) fs::remove(job_.output());
    if (world_rank() == 0 && !older.empty()) std::ofstream(job_.output()) << older;
    warnings_.clear();
    solutions_.clear();

    Outcome outcome = run(calls, faults, seconds);
    if (outcome.status != Status::ok) {
        expect_files(older);
        if (outcome.status == Status::rank_lost && on_gpu()) return outcome;  // no more is promised
        run_clean_job();
    }
    expect_clean_result();
    EXPECT_GE(free_device_memory(), clean_free_memory_ - device_memory_slack);
    return outcome;
}

void Rig::run_job() {
    solutions_ =
        grid_ ? job_.run(engine(), injector_) : job_.run_from_scratch(team_options_, injector_);
}

void Rig::run_clean_job() {
    EXPECT_TRUE(run([this] { run_job(); }, {}, never).is(Status::ok));
}

Outcome Rig::run(const std::function<void()>& calls, const Faults& faults, double seconds) {
    injector_.arm(faults);
    first_strike_ = faults.empty() ? host_clock() : never;
    Outcome outcome = outcome_of(calls);

    double since = first_strike_;
    MPI_Allreduce(MPI_IN_PLACE, &since, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    EXPECT_LT(since, never) << "no fault struck";
    if (outcome.status != Status::ok) {
        EXPECT_LT(host_clock() - since, seconds);
    }
    EXPECT_EQ(grid_ ? engine().memory().in_use() : 0, 0);
    EXPECT_EQ(injector_.allocations, clean_allocations_);
    return outcome;
}

/// Beside the two inputs, there is only this output, or nothing if it is empty.
void Rig::expect_files(const std::string& output) const {
    if (world_rank() != 0) return;
    EXPECT_TRUE(contents(job_.output()) == output) << "the wrong output is under the final name";
    EXPECT_EQ(std::distance(fs::directory_iterator(job_.folder), {}), output.empty() ? 2 : 3);
}

void Rig::expect_clean_result() const {
    expect_files(clean_output_);
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(solutions_)),
                                   std::as_bytes(std::span(clean_solutions_))));
}

/// 0 on the CPU, whose memory other programs use too. The ranks may share one GPU.
Index Rig::free_device_memory() {
    if (!on_gpu()) return 0;
    sleepy_barrier();
    gauge_->bind();
    const Index free = gauge_->free_memory();
    sleepy_barrier();
    return free;
}

Index most_cases() {
    const char* const chosen = std::getenv("LUSOLVE_TEST_CASES");
    if (chosen != nullptr) return std::stoll(chosen);
    return on_gpu() ? 1 : std::numeric_limits<Index>::max();
}

::testing::AssertionResult caused_by(const Fault& fault, const Outcome& outcome) {
    const auto is = [&](Status status, const std::string& cause) {
        return outcome.is(status, {rank_name(fault.rank) + ": " + cause});
    };
    switch (fault.kind) {
        case Kind::error:
        case Kind::late_error: return is(Status::resource, injected_error(fault.site).what());
        case Kind::bad_alloc: return is(Status::resource, "out of host memory");
        case Kind::foreign: return is(Status::resource, "unexpected exception");
        case Kind::no_memory: return is(Status::resource, "cannot allocate");
        case Kind::signal: return is(Status::interrupted, "interrupted by SIGTERM");
        case Kind::delay: return outcome.is(Status::ok);
        case Kind::leave: return outcome.is(Status::rank_lost, {rank_name(fault.rank) + " left"});
        default: return outcome.is(Status::rank_lost, {"the data channel stalled in "});
    }
}

}  // namespace lusolve::testing
