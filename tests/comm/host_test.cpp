// Placement on simulated hosts, and what follows from a card's attributes.
#include <fstream>
#include <map>

#include <gtest/gtest.h>
#include <unistd.h>

#include "comm/cards.hpp"
#include "comm/placement.hpp"
#include "comm/protocol/mpi_quirks.hpp"
#include "device/host/host_memory.hpp"

namespace lusolve {
namespace {

std::vector<int> gpus_of(const std::vector<int>& team, int gpus) {
    std::vector<int> dealt(team.size());
    for (int own = 0; own < std::ssize(team); ++own) dealt[own] = deal_gpu(team, own, gpus);
    return dealt;
}

TEST(HostMemory, IsWhatAControlGroupCannotEvict) {
    namespace fs = std::filesystem;
    const fs::path root = fs::path(::testing::TempDir()) / ("lusolve-" + std::to_string(getpid()));
    const auto write = [&](const char* name, const char* text) {
        fs::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text;
    };
    write("proc/meminfo", "MemAvailable: 5 kB\n");
    write("proc/self/cgroup", "0::/job/step\n");
    EXPECT_EQ(free_host_memory(root), 5 * KiB);
    write("sys/fs/cgroup/job/memory.max", "1000\n");
    write("sys/fs/cgroup/job/memory.stat", "anon 100\nfile 700\nshmem 300\n");
    write("sys/fs/cgroup/job/step/memory.max", "max\n");
    EXPECT_EQ(free_host_memory(root), 600);
    fs::remove_all(root);
}

/// The ranks that each GPU gets.
std::vector<int> load_on(int gpus, int ranks, int teams, bool strided) {
    std::map<int, std::vector<int>> members;
    for (int rank = 0; rank < ranks; ++rank) {
        members[strided ? rank % teams : rank / (ranks / teams)].push_back(rank);
    }
    std::vector<int> load(gpus);
    for (const auto& [number, team] : members) {
        for (const int gpu : gpus_of(team, gpus)) ++load.at(gpu);
    }
    return load;
}

TEST(DealingGpus, TeamsThatShareAHostLoadItsGpusEvenly) {
    for (const int gpus : {4, 8}) {
        for (const int ranks : {gpus, 2 * gpus, 64}) {
            for (int teams = 1; teams <= ranks; teams *= 2) {
                for (const bool strided : {false, true}) {
                    EXPECT_EQ(load_on(gpus, ranks, teams, strided), std::vector(gpus, ranks / gpus))
                        << teams << (strided ? " strided" : "") << " teams of " << ranks;
                }
            }
        }
    }
}

TEST(DealingGpus, GoesByTheRankOnTheHostUnlessATeamWouldMissSome) {
    EXPECT_EQ(gpus_of({2, 3}, 4), (std::vector{2, 3}));
    EXPECT_EQ(gpus_of({7, 5, 6, 4}, 8), (std::vector{7, 5, 6, 4}));
    EXPECT_EQ(gpus_of({1, 5}, 4), (std::vector{1, 1}));
    EXPECT_EQ(gpus_of({0, 16, 32, 48}, 4), (std::vector{0, 1, 2, 3}));
    EXPECT_EQ(gpus_of({5}, 1), std::vector{0});
}

TEST(Launchers, TellTheRankOnTheHost) {
    const auto told = [](const std::map<std::string, const char*>& variables) {
        return launched_rank_on_host([&](const char* name) {
            return variables.contains(name) ? variables.at(name) : nullptr;
        });
    };
    const std::pair<std::string, const char*> step{"SLURM_STEP_NUM_TASKS", "8"};
    EXPECT_EQ(told({step, {"SLURM_LOCALID", "3"}}), 3);
    EXPECT_EQ(told({step, {"SLURM_LOCALID", "0"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "2"}}), 2);
    EXPECT_EQ(told({step, {"SLURM_LOCALID", "0"}, {"MPI_LOCALRANKID", "5"}}), 5);
    EXPECT_EQ(told({{"PALS_LOCAL_RANKID", "1"}}), 1);
    EXPECT_EQ(told({{"SLURM_LOCALID", "0"}}), std::nullopt);
}

TEST(Cards, RunMachineCodeOfTheirGenerationAndAnyEarlierPtx) {
    const auto cards_for = [](std::string_view architectures) {
        std::vector<int> cards{80, 86, 89, 90, 100, 103, 120};
        std::erase_if(cards, [&](int card) { return !has_code_for(architectures, card); });
        return cards;
    };
    EXPECT_EQ(cards_for("80-real"), (std::vector{80, 86, 89}));
    EXPECT_EQ(cards_for("86-real 100-real"), (std::vector{86, 89, 100, 103}));
    EXPECT_EQ(cards_for("90"), (std::vector{90, 100, 103, 120}));
    EXPECT_EQ(cards_for("90a 100f"), (std::vector{90, 100, 103}));
    EXPECT_EQ(cards_for("103-virtual"), (std::vector{103, 120}));
    EXPECT_EQ(cards_for("all-major").size(), 7);
}

TEST(Cards, HaveThePeaksOfTheirDataSheets) {
    EXPECT_NEAR(peak_flops(80, 108, 1410000, 2).in_double, 9.7e12, 1e11);    // A100
    EXPECT_NEAR(peak_flops(90, 132, 1980000, 2).in_double, 33.5e12, 1e11);   // H100
    EXPECT_NEAR(peak_flops(89, 142, 2520000, 64).in_single, 91.6e12, 1e11);  // L40S
    EXPECT_NEAR(peak_flops(89, 142, 2520000, 64).in_double, 1.4e12, 1e11);
}

}  // namespace
}  // namespace lusolve
