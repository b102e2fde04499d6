#include "commands/info/traps.hpp"

#include <map>
#include <random>

#include <gtest/gtest.h>

namespace lusolve::cli {
namespace {

using Variables = std::map<std::string, std::string>;

Environment environment_of(const Variables& variables) {
    return [&variables](const char* name) {
        const auto found = variables.find(name);
        return found == variables.end() ? nullptr : found->second.c_str();
    };
}

/// A job to spoil. It starts out sound: a GPU and two cores for each rank, on hosts with 64 cores.
struct Job {
    Variables variables;
    Placement placement;
    std::vector<Visibility> visibilities;

    /// Each rank's host.
    explicit Job(const std::vector<int>& hosts) {
        std::map<int, int> seated;
        for (const int host : hosts) {
            const int place = seated[host]++;
            const std::string name = fmt::format("node{}", host);
            const Gpu gpu{.ordinal = place, .uuid = fmt::format("{}/{}", name, place)};
            placement.bindings.push_back({.host = name, .cores = 2, .gpu = gpu});
            visibilities.push_back({.cores = 3ULL << (2 * place),
                                    .host_cores = 64,
                                    .gpus = narrow(std::ranges::count(hosts, host))});
        }
    }

    Job& with(const Variables& more) {
        for (const auto& [name, value] : more) variables[name] = value;
        return *this;
    }

    std::vector<std::string> traps() const {
        return find_traps(environment_of(variables), placement, visibilities);
    }
};

/// One warning for each phrase, in order.
void expect_traps(const Job& job, const std::vector<std::string>& phrases) {
    const std::vector<std::string> found = job.traps();
    ASSERT_EQ(found.size(), phrases.size()) << testing::PrintToString(found);
    for (std::size_t i = 0; i < found.size(); ++i) {
        EXPECT_NE(found[i].find(phrases[i]), std::string::npos) << found[i];
    }
}

TEST(Traps, TasksThatAreAlone) {
    expect_traps(Job({1}).with({{"SLURM_STEP_NUM_TASKS", "8"}, {"SLURM_JOB_NUM_NODES", "2"}}),
                 {"use srun --mpi=pmix, or unset SLURM_STEP_NUM_TASKS"});
    expect_traps(Job({1}).with({{"OMPI_COMM_WORLD_SIZE", "4"}}), {"started 4 processes"});
    expect_traps(Job({1}).with({{"PMI_SIZE", "4"}, {"MPI_LOCALNRANKS", "4"}}),
                 {"built with, or unset PMI_SIZE"});
}

TEST(Traps, OneRankOnPurpose) {
    expect_traps(Job({1}), {});
    expect_traps(Job({1}).with({{"SLURM_STEP_NUM_TASKS", "1"}}), {});
    expect_traps(Job({1}).with({{"SLURM_STEP_NUM_TASKS", "4"}, {"OMPI_COMM_WORLD_SIZE", "1"}}), {});
}

TEST(Traps, ValuesThatAreNoNumbers) {
    for (const char* value : {"", "4(x2)", "four", "99999999999"}) {
        expect_traps(Job({1}).with({{"SLURM_STEP_NUM_TASKS", value}, {"SLURM_NTASKS", value}}), {});
    }
}

TEST(Traps, AnAllocationThatIsNotUsed) {
    expect_traps(Job({1}).with({{"SLURM_NTASKS", "8"}, {"SLURM_JOB_NUM_NODES", "2"}}),
                 {"granted 8 tasks, but without a launcher"});
    expect_traps(Job({1, 1}).with({{"OMPI_COMM_WORLD_SIZE", "2"}, {"SLURM_JOB_NUM_NODES", "3"}}),
                 {"only 1 of the 3 nodes"});
}

TEST(Traps, KillOnBadExit) {
    Job job({1, 2});
    expect_traps(job.with({{"SLURM_STEP_NUM_TASKS", "2"}}), {"-K1"});
    expect_traps(job.with({{"SLURM_KILL_BAD_EXIT", "1"}}), {});
    expect_traps(job.with({{"SLURM_KILL_BAD_EXIT", "0"}}), {"-K1"});
    expect_traps(job.with({{"OMPI_COMM_WORLD_SIZE", "2"}}), {});
}

TEST(Traps, UnevenHosts) {
    expect_traps(Job({1, 2, 2, 3, 2, 3}), {"node2 has 3 ranks but node1 has 1"});
}

TEST(Traps, RanksWithoutAGpu) {
    Job job({1, 2});
    job.placement.bindings[1] = {.host = "node2", .why_no_gpu = "no driver"};
    expect_traps(job, {"rank 1 (node2) has none, so none would be used: no driver"});
    job.placement.bindings[0].gpu.reset();
    expect_traps(job, {});
    job.visibilities[0].granted_gpus = 1;
    expect_traps(job, {"Slurm granted GPUs, but rank 0 (node1)"});
}

TEST(Traps, HiddenGpus) {
    Job job({1, 1, 2, 2});
    job.visibilities[3].gpus = 1;
    expect_traps(job, {"rank 3 (node2) cannot see"});
    job.visibilities[1].listed_gpus = 1;
    job.visibilities[1].granted_gpus = 2;
    expect_traps(job, {"rank 1 (node1) cannot see"});
}

TEST(Traps, GpusInTheEnvironment) {
    const Variables variables{{"CUDA_VISIBLE_DEVICES", "0,2,GPU-7f"}, {"SLURM_GPUS_ON_NODE", "4"}};
    EXPECT_EQ(visibility_from(environment_of(variables)).listed_gpus, 3);
    EXPECT_EQ(visibility_from(environment_of(variables)).granted_gpus, 4);
    EXPECT_EQ(visibility_from(environment_of({{"CUDA_VISIBLE_DEVICES", ""}})).listed_gpus, 0);
}

TEST(Traps, SharedAndIdleGpus) {
    Job job({1, 1, 2, 2});
    job.placement.bindings[3].gpu = job.placement.bindings[2].gpu;
    expect_traps(job, {"node2 has 2 ranks on 1 of its GPUs", "only 1 of the 2 GPUs of node2"});
    job.visibilities[2].gpus = job.visibilities[3].gpus = 1;
    expect_traps(job, {"node2 has 2 ranks on 1 of its GPUs"});

    Job granted({1});
    granted.visibilities[0].granted_gpus = 4;
    expect_traps(granted, {"only 1 of the 4 GPUs of node1"});
}

TEST(Traps, TooFewCores) {
    Job job({1, 1});
    job.visibilities[1].cores = 0b100;
    expect_traps(job, {"rank 1 (node1) is bound to one core"});
    job.visibilities[0].cores = 0b100;
    expect_traps(job, {"2 ranks on 1 of its cores, and they wait for each other; use srun's"});
    job.visibilities[0].host_cores = job.visibilities[1].host_cores = 1;
    expect_traps(job, {"start fewer"});

    // A host that has no more to give.
    job.visibilities[0].cores = 0b10;
    job.visibilities[0].host_cores = job.visibilities[1].host_cores = 2;
    expect_traps(job, {});
}

TEST(Traps, SoundJobsHaveNoneAndOneFaultGivesOne) {
    std::mt19937 random(7);  // NOLINT(cert-*,bugprone-random-generator-seed): to be repeatable
    const auto up_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
    for (int trial = 0; trial < 200; ++trial) {
        const int nodes = up_to(6);
        std::vector<int> hosts(Index{nodes} * up_to(8));
        for (int rank = 0; rank < std::ssize(hosts); ++rank) hosts[rank] = rank % nodes;
        std::ranges::shuffle(hosts, random);

        Job job(hosts);
        job.with({{"SLURM_STEP_NUM_TASKS", std::to_string(hosts.size())},
                  {"SLURM_NTASKS", std::to_string(hosts.size())},
                  {"SLURM_JOB_NUM_NODES", std::to_string(nodes)},
                  {"SLURM_KILL_BAD_EXIT", "1"}});
        expect_traps(job, {});

        const int victim = up_to(narrow(std::ssize(hosts))) - 1;
        job.visibilities[victim].cores = 1ULL << 63;
        expect_traps(job, {fmt::format("rank {} (node{}) is bound", victim, hosts[victim])});
    }
}

}  // namespace
}  // namespace lusolve::cli
