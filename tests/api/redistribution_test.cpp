// Seeded copies between random grids, distributions, sub-matrices and kinds of memory.
#include <random>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "comm/redistribute/redistributor.hpp"
#include "comm/staging.hpp"
#include "device/host/host_device.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

/// Takes a GPU's path through the stages. Its copies run only when they are waited for.
class DistantDevice final : public HostDevice {
public:
    bool memory_is_hosts() const override { return false; }
};

Backend staging_backend() {
    Backend backend = test_backend();
    if (!on_gpu()) backend.make_device = [] { return std::make_unique<DistantDevice>(); };
    return backend;
}

/// Tells every byte of a matrix from its neighbours, and from the other matrix's.
std::byte mark(Index i, Index j, Index byte, int matrix) {
    const auto mixed =
        std::uint64_t(((i * 16 + byte) * 100003 + j) * 2 + matrix) * 0x9e3779b97f4a7c15;
    return std::byte(mixed >> 56U);
}

class Redistribution : public ::testing::Test {
protected:
    Index pick(Index low, Index high) { return std::uniform_int_distribution(low, high)(random_); }

    /// A sub-matrix of a matrix on some of the ranks. Those that compute may hold it on a device.
    Spread random_spread(Index m, Index n, Index entry_bytes) {
        std::vector<int> ranks(world_size());
        std::iota(ranks.begin(), ranks.end(), 0);
        std::ranges::shuffle(ranks, random_);
        const int rows = narrow(pick(1, world_size()));
        const GridShape shape{rows, narrow(pick(1, world_size() / rows))};
        ranks.resize(Index{shape.rows} * shape.cols);
        const ProcessGrid grid(shape, world_rank(), ranks);
        const auto stretch = [&](Index size, int procs, int me) {
            const std::array<Index, 6> blocks{1, 2, 7, 64, 99, ceil_div(size + 1, procs)};
            const Index offset = pick(0, 1) * pick(0, 20);
            return Stretch{{offset + size + pick(0, 5), blocks.at(pick(0, 5)), procs,
                            narrow(pick(0, procs - 1)), me},
                           {offset, offset + size}};
        };
        return {.grid = grid,
                .rows = stretch(m, shape.rows, grid.row()),
                .cols = stretch(n, shape.cols, grid.col()),
                .entry_bytes = entry_bytes,
                .on_gpu = pick(0, 1) == 1};
    }

    /// This rank's array, with a spare row, from `byte_at(i, j, byte)`.
    template <class ByteAt>
    static std::vector<std::byte> array_of(Spread& spread, const ByteAt& byte_at) {
        const bool inside = spread.grid.has_me();
        const Index rows = inside ? spread.rows.axis.local_size() : 0;
        spread.ld = rows + 1;
        std::vector<std::byte> bytes;
        for (Index j = 0; j < (inside ? spread.cols.axis.local_size() : 0); ++j) {
            for (Index i = 0; i < rows; ++i) {
                for (Index byte = 0; byte < spread.entry_bytes; ++byte) {
                    bytes.push_back(
                        byte_at(spread.rows.axis.global(i), spread.cols.axis.global(j), byte));
                }
            }
            bytes.resize(bytes.size() + spread.entry_bytes, std::byte{0x5a});
        }
        return bytes;
    }

    /// Whether the copy puts every byte in its place, and touches no other.
    bool copies(Redistributor& redistributor, Spread from, Spread to) {
        auto source = array_of(from, [](Index i, Index j, Index b) { return mark(i, j, b, 0); });
        auto target = array_of(to, [](Index i, Index j, Index b) { return mark(i, j, b, 1); });
        const auto expected = array_of(to, [&](Index i, Index j, Index b) {
            if (!to.rows.range.contains(i) || !to.cols.range.contains(j)) return mark(i, j, b, 1);
            return mark(i - to.rows.range.begin + from.rows.range.begin,
                        j - to.cols.range.begin + from.cols.range.begin, b, 0);
        });
        engine_.call(Signature("a test copy"), [&] {
            const auto place = [&](Spread& spread, std::vector<std::byte>& bytes) {
                auto buffer = engine_.memory().allocate<std::byte>(std::ssize(bytes), "a test");
                upload(engine_, Lane::lead, bytes, buffer.get());
                spread.array = spread.on_gpu ? buffer.get() : bytes.data();
                return buffer;
            };
            const auto buffers = std::array{place(from, source), place(to, target)};
            redistributor.copy(from, to);
            if (!to.on_gpu) return;
            target = download(engine_, Lane::lead, dense_view(to.array, std::ssize(target), 1));
        });
        return target == expected;
    }

    void run_cases(int count, Index largest, int threads, Index step_bytes) {
        Redistributor redistributor(engine_, threads, step_bytes);
        for (int one = 0; one < count; ++one) {
            const Index m = pick(0, largest);
            const Index n = pick(0, largest);
            const Spread from = random_spread(m, n, Index{4} << pick(0, 2));
            Spread to = random_spread(m, n, from.entry_bytes);
            if (one % 8 == 0) to = from;  // between devices, this takes the short cut
            EXPECT_TRUE(copies(redistributor, from, to)) << "case " << one;
        }
    }

    std::mt19937 random_{20260202};  // the same on all ranks

    // No transfer here needs the channel, so each rank is a grid of its own, and NCCL stays out.
    Team team_{MPI_COMM_WORLD, {.timeout = 60}};
    Engine engine_{team_, ProcessGrid({1, 1}, world_rank(), {world_rank()}), staging_backend()};
};

TEST_F(Redistribution, InOneStep) {
    run_cases(on_gpu() ? 40 : 300, 120, 1, MiB);
}

TEST_F(Redistribution, InManyStepsAndBands) {
    run_cases(on_gpu() ? 8 : 100, 50, 1, 2 * KiB);
}

TEST_F(Redistribution, WithSeveralThreads) {
    run_cases(8, 900, 3, MiB);
}

// In the tests above, all ranks read each other's shared outboxes.
TEST_F(Redistribution, ThroughMpiIfOneRankCannotShareMemory) {
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{KiB, before.rlim_max};
    if (world_rank() == 1) setrlimit(RLIMIT_FSIZE, &small);
    Redistributor redistributor(engine_, 1, 4 * KiB);
    setrlimit(RLIMIT_FSIZE, &before);
    for (int one = 0; one < 40; ++one) {
        const Spread from = random_spread(90, 70, 8);
        EXPECT_TRUE(copies(redistributor, from, random_spread(90, 70, 8))) << "case " << one;
    }
}

}  // namespace
}  // namespace lusolve::testing
