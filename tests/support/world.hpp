#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <mpi.h>

#include "comm/engine.hpp"

/// What MPI tests share. The environment chooses what they run on:
///  - LUSOLVE_TEST_BACKEND: `cpu` (the default) or `cuda`.
///  - LUSOLVE_TEST_THREADS=single: initialize MPI at MPI_THREAD_SINGLE.
namespace lusolve::testing {

int world_rank();
int world_size();
bool on_gpu();

/// Panels and strips so narrow that a small matrix takes every branch of the schedule.
Tuning small_tuning();

/// The back end under test, with `small_tuning`.
Backend test_backend();

/// The same with its own tuning.
Backend tuned_backend();

/// Those of 1x1, 1x2, 2x1, 2x2, 2x3 and 3x2 that the launch has ranks for.
std::vector<GridShape> test_grids();

/// The first ranks of the world as a grid.
struct TestGrid {
    TestGrid(GridShape shape, const Backend& backend, const TeamOptions& options = {.timeout = 60});
    TestGrid(const TestGrid&) = delete;
    TestGrid& operator=(const TestGrid&) = delete;
    ~TestGrid();

    MPI_Comm comm = MPI_COMM_NULL;  ///< Null on ranks outside the grid, like the rest.
    std::unique_ptr<Team> team;
    std::unique_ptr<Engine> engine;
};

/// Collective over the world. Runs `test` on the ranks of a grid that all tests share, while the
/// other ranks sleep. An exception fails the test.
void on_grid(GridShape shape, const std::function<void(Engine&)>& test);

/// `on_grid` for each of `test_grids`.
void on_each_grid(const std::function<void(Engine&)>& test);

/// A barrier over the world that leaves the cores to ranks that still work.
void sleepy_barrier();

/// For main: before any test, and before MPI_Finalize.
void set_up_world();
void tear_down_world();

}  // namespace lusolve::testing
