// Seeded properties of the index arithmetic under the algorithms, against counting one by one.
#include <random>

#include <gtest/gtest.h>

#include "factor/pivots.hpp"
#include "factor/schedule.hpp"
#include "grid/error.hpp"

namespace lusolve {
namespace {

class Arithmetic : public testing::Test {
protected:
    static constexpr int trials = 500;

    Index below(Index end) { return static_cast<Index>(random_() % end); }

    Axis any_axis() {
        const int procs = narrow(1 + below(5));
        return {below(200), 1 + below(40), procs, narrow(below(procs)), narrow(below(procs))};
    }

private:
    std::mt19937_64 random_{1};
};

TEST_F(Arithmetic, AnAxisDealsBlocksInTurn) {
    for (int trial = 0; trial < trials; ++trial) {
        const Axis axis = any_axis();
        std::vector<Index> mine;
        int owner = axis.source;
        for (Index i = 0; i < axis.size; ++i) {
            if (i > 0 && i % axis.block == 0) owner = (owner + 1) % axis.procs;
            ASSERT_EQ(axis.owner(i), owner);
            ASSERT_EQ(axis.local(i), std::ssize(mine));
            if (owner == axis.me) mine.push_back(i);
        }
        ASSERT_EQ(axis.local_size(), std::ssize(mine));
        ASSERT_LE(axis.local_size(), axis.max_local_size());

        std::vector<Index> visited;
        axis.for_each_run({0, axis.local_size()}, [&](Range run, Index global) {
            for (Index i = 0; i < run.size(); ++i) visited.push_back(global + i);
        });
        ASSERT_EQ(visited, mine);
    }
}

TEST_F(Arithmetic, IndicesGoPast32Bits) {
    const Axis axis{Index{3} << 40, 1024, 3, 1, 2};
    EXPECT_EQ(axis.local_size(), Index{1} << 40);
    EXPECT_EQ(axis.local(axis.global(axis.local_size() - 1)), axis.local_size() - 1);
    EXPECT_EQ(narrow(2147483647), 2147483647);
    EXPECT_THROW(narrow(2147483648), Error);
}

TEST_F(Arithmetic, StepsCoverTheDiagonalWithinBlocks) {
    for (int trial = 0; trial < trials; ++trial) {
        Layout layout{any_axis(), any_axis()};
        layout.cols.block = layout.rows.block;
        const Tuning tuning{{{60, 1 + below(50)}, {0, 1 + below(20)}}, 1};
        Index next = 0;
        const Index depth = below(2) * below(70);
        const Schedule schedule(layout, tuning, [depth](Index /*left*/) { return depth; });
        for (const Group& group : schedule.groups) {
            ASSERT_LE(group.columns().size(), schedule.deepest());
            ASSERT_TRUE(group.steps.size() == 1 || (next > 0 && group.columns().size() <= depth));
            for (const Range step : group.steps) {
                ASSERT_EQ(step.begin, next);
                ASSERT_FALSE(step.empty());
                ASSERT_LE(step.size(), schedule.widest_step());
                ASSERT_EQ(step.begin / layout.rows.block, (step.end - 1) / layout.rows.block);
                next = step.end;
            }
        }
        ASSERT_EQ(next, std::min(layout.rows.size, layout.cols.size));
    }
}

TEST_F(Arithmetic, StripsCoverTheTrailingColumns) {
    for (int trial = 0; trial < trials; ++trial) {
        const Index end = below(300);
        Index next = below(end + 1);
        for (const Range strip : plan_strips({next, end}, {{}, 1 + below(40)})) {
            ASSERT_EQ(strip.begin, next);
            ASSERT_FALSE(strip.empty());
            next = strip.end;
        }
        ASSERT_EQ(next, end);
    }
}

TEST_F(Arithmetic, ComposedSwapsMoveRowsAsTheSwapsDo) {
    for (int trial = 0; trial < trials; ++trial) {
        const Index n = 1 + below(30);
        Pivots pivots;
        for (Index i = 0; i < n; ++i) pivots.rows.push_back(i + below(n - i));
        const Index first = below(n);
        const Range steps{first, first + below(n - first + 1)};

        std::vector<Index> moved(n);
        std::iota(moved.begin(), moved.end(), Index{0});
        std::vector<Index> swapped = moved;
        for (Index i = steps.begin; i < steps.end; ++i) {
            std::swap(swapped[i], swapped[pivots.rows[i]]);
        }
        RowPermutation permutation(n);
        for (const RowMove move : permutation.moves_of(pivots, steps)) moved[move.to] = move.from;
        ASSERT_EQ(moved, swapped);
        std::vector<RowMove> left_over(1);
        permutation.list_moves(left_over);
        ASSERT_TRUE(left_over.empty());
    }
}

}  // namespace
}  // namespace lusolve
