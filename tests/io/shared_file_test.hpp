#pragma once

#include <algorithm>

#include "io/file_test.hpp"
#include "support/dense.hpp"
#include "support/world.hpp"

namespace lusolve::test {

using namespace lusolve::testing;

/// All ranks use the folder of rank 0.
class SharedFileTest : public FileTest {
public:
    ~SharedFileTest() override { sleepy_barrier(); }

protected:
    SharedFileTest() {
        std::string name = folder;  // of one length on all ranks
        MPI_Bcast(name.data(), narrow(std::ssize(name)), MPI_CHAR, 0, MPI_COMM_WORLD);
        shared = name;
    }

    /// Collective over the world. Runs `test` on grids of all its ranks, in random orders.
    void on_shuffled_grids(const std::function<void(Engine&)>& test) {
        Team team(MPI_COMM_WORLD, {.timeout = 60});
        std::vector<int> ranks = all_ranks(team);
        for (int rows = 1; rows <= team.size(); ++rows) {
            if (team.size() % rows != 0) continue;
            std::ranges::shuffle(ranks, random);
            const GridShape shape{rows, team.size() / rows};
            SCOPED_TRACE("shuffled grid " + shape.text());
            Engine engine(team, ProcessGrid(shape, team.rank(), ranks), test_backend());
            EXPECT_NO_THROW(test(engine));
        }
    }

    fs::path shared;
};

/// Collective. Whether each rank's part of `A` has the bits of `whole`.
template <class T>
bool holds_part_of(Engine& engine, const DeviceMatrix<T>& A, const Dense<T>& whole) {
    Dense<T> part(A.local().rows, A.local().cols);
    part.entries =
        engine.call(Signature("download"), [&] { return download(engine, Lane::lead, A.local()); });
    return same_bits(part, local_part(whole, A.layout()));
}

}  // namespace lusolve::test
