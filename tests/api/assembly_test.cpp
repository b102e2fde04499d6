// The ways to fill a matrix by blocks, and to add blocks to it.
#include <fstream>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "api/contexts.hpp"
#include "support/lapack.hpp"

namespace lusolve::testing {
namespace {

/// Adds, so that a block which is not zero at first, or is given twice, shows.
template <class T>
BlockFunction<T> copying(const Dense<T>& whole) {
    return [&whole](const Block<T>& block) {
        for (Index j = 0; j < std::ssize(block.cols); ++j) {
            for (Index i = 0; i < std::ssize(block.rows); ++i) {
                block(i, j) += whole(block.rows[i], block.cols[j]);
            }
        }
    };
}

TEST(FillBlocks, ReachesEachEntryOfAnyMatrixOnce) {
    using T = std::complex<double>;
    on_each_context([](Context& context) {
        const Dense<T> old = random_matrix<T>(70, 45, 1);
        const Dense<T> part = random_matrix<T>(51, 33, 2);
        for (const FillOptions options : {FillOptions{}, {0, 7}, {1, 0}, {3, 5}}) {
            Matrix<T> A = owned(context, old, {8});
            Wrapped<T> B(context, old, {5, 3});
            A.submatrix(11, 4, 51, 33).fill_blocks(copying(part), options);
            B.matrix.submatrix(11, 4, 51, 33).fill_blocks(copying(part), options);
            EXPECT_TRUE(same_bits(gathered(context, A), with_block(old, 11, 4, part)));
            EXPECT_TRUE(B.holds(with_block(old, 11, 4, part)));
        }
    });
}

TEST(FillBlocks, RunsOnTheThreadsThatWereAskedFor) {
    on_fan_in([](Context& context) {
        Matrix<float> A(context, 64, 64);
        for (const int threads : {0, 3}) {
            std::mutex mutex;
            std::set<std::thread::id> seen;
            std::size_t largest = 0;
            const auto note = [&](const Block<float>& block) {
                std::this_thread::sleep_for(std::chrono::milliseconds(2));
                const std::scoped_lock lock(mutex);
                seen.insert(std::this_thread::get_id());
                largest = std::max({largest, block.rows.size(), block.cols.size()});
            };
            A.fill_blocks(note, {threads, 8});
            if (!context.computes()) continue;
            EXPECT_EQ(seen.size(), std::max(threads, 1));
            EXPECT_EQ(seen.contains(std::this_thread::get_id()), threads == 0);
            EXPECT_EQ(largest, 8);
        }
    });
}

TEST(FillBlocks, AFailureInOneBlockReachesAllRanks) {
    on_each_context([](Context& context) {
        Matrix<double> A(context, 40, 40, {4});
        const auto fail = [](const Block<double>& block) {
            if (block.rows.back() == 39 && block.cols.front() == 0) {
                throw std::runtime_error("mesh");
            }
        };
        for (const int threads : {0, 4}) {
            EXPECT_TRUE(throws(Status::resource, "mesh", [&] {
                A.fill_blocks(fail, {threads, 4});
            }));
        }
        EXPECT_TRUE(throws(invalid, "-1 threads", [&] { A.fill_blocks(fail, {-1}); }));
        EXPECT_TRUE(throws(invalid, "is empty", [&] { A.fill_blocks({}); }));
        Wrapped<double> B(context, Dense<double>(4, 4), {2});
        EXPECT_TRUE(throws(invalid, "is in host memory",
                           [&] { B.matrix.fill_on_device([](const Block<double>&, void*) {}); }));
    });
}

/// Seeded 8x8 blocks at any places of an m x n matrix.
template <class T>
void for_each_block(int seed, Index count, Index m, Index n,
                    const std::function<void(const Block<const T>&)>& visit) {
    std::mt19937 random(seed);
    std::array<Index, 8> rows{};
    std::array<Index, 8> cols{};
    const Dense<T> values = random_matrix<T>(9, 64, seed);
    for (Index k = 0; k < count; ++k) {
        for (Index& i : rows) i = Index(random()) % m;
        for (Index& j : cols) j = Index(random()) % n;
        visit({rows, cols, &values.entries[9 * (k % 56)], 9});
    }
}

template <class T>
void add_blocks(const Context& context, Matrix<T>& A, const std::function<Index(int)>& count_of) {
    A.assemble([&](Assembler<T>& assembler) {
        for_each_block<T>(context.rank(), count_of(context.rank()), A.rows(), A.cols(),
                          [&](const auto& block) { assembler.add(block); });
    });
}

template <class T>
Dense<T> with_blocks(Dense<T> A, int ranks, const std::function<Index(int)>& count_of) {
    for (int rank = 0; rank < ranks; ++rank) {
        for_each_block<T>(rank, count_of(rank), A.rows, A.cols, [&](const auto& block) {
            for (Index k = 0; k < 64; ++k) {
                A(block.rows[k % 8], block.cols[k / 8]) += block(k % 8, k / 8);
            }
        });
    }
    return A;
}

// The ranks take three rounds, one, none, and two.
TEST(Assemble, GivesTheSerialSumAndAlwaysTheSameBits) {
    using T = std::complex<double>;
    const auto count_of = [](int rank) { return std::array{9000, 30, 0, 4096}.at(rank); };
    on_each_context([&](Context& context) {
        const Dense<T> old = random_matrix<T>(610, 500, 1);
        const Dense<T> expected = with_block(
            old, 7, 3, with_blocks(block_of(old, {7, 607}, {3, 493}), context.size(), count_of));
        const auto assembled = [&](Matrix<T>& A, int late_rank) {
            Matrix<T> part = A.submatrix(7, 3, 600, 490);
            add_blocks<T>(context, part, [&](int rank) {
                if (rank == late_rank) std::this_thread::sleep_for(std::chrono::milliseconds(30));
                return count_of(rank);
            });
            return gathered(context, A);
        };
        Matrix<T> first = owned(context, old, {16});
        Matrix<T> second = owned(context, old, {16});
        Wrapped<T> wrapped(context, old, {5, 3});
        const Dense<T> sum = assembled(first, 0);
        EXPECT_LT(distance(sum, expected), 1e-14);
        EXPECT_TRUE(same_bits(assembled(second, 3), sum));
        EXPECT_LT(distance(assembled(wrapped.matrix, -1), expected), 1e-14);
    });
}

/// The most that this process has held since the last call, in KiB.
Index peak_resident_memory() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    Index peak = 0;
    status >> peak;
    std::ofstream("/proc/self/clear_refs") << 5;
    return peak;
}

TEST(Assemble, TenTimesTheBlocksTakeNoMoreMemory) {
    on_fan_in([](Context& context) {
        Matrix<double> A(context, 500, 500);
        const auto peak_with = [&](Index count) {
            peak_resident_memory();
            add_blocks<double>(context, A, [=](int) { return count; });
            return peak_resident_memory();
        };
        const Index few = peak_with(10'000);
        EXPECT_GT(few, 0);
        EXPECT_LT(peak_with(100'000), few + 16 * KiB);  // their terms alone are 100 MiB
    });
}

TEST(Assemble, ABlockThatWasLostFailsAllRanks) {
    on_each_context([](Context& context) {
        Matrix<double> A(context, 10, 10);
        const double one = 1;
        const auto add_on_last_rank = [&](Index row, const auto& how) {
            A.assemble([&](Assembler<double>& assembler) {
                if (context.rank() != context.size() - 1) return;
                how([&] {
                    try {
                        assembler.add({{&row, 1}, {&row, 1}, &one, 1});
                    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a careless caller
                    }
                });
            });
        };
        const auto here = [](const auto& add) { add(); };
        const auto elsewhere = [](const auto& add) { std::thread(add).join(); };
        EXPECT_TRUE(throws(invalid, "names row 11", [&] { add_on_last_rank(10, here); }));
        EXPECT_TRUE(throws(invalid, "names row 0", [&] { add_on_last_rank(-1, here); }));
        EXPECT_TRUE(throws(invalid, "another thread", [&] { add_on_last_rank(3, elsewhere); }));
        add_on_last_rank(3, here);
        EXPECT_EQ(norm(A), 1);
        A.zero();
        EXPECT_EQ(norm(A), 0);
    });
}

}  // namespace
}  // namespace lusolve::testing
