#include "support/world.hpp"

#include <cstdlib>
#include <map>
#include <string_view>

#include <gtest/gtest.h>

#include "comm/placement.hpp"
#include "comm/protocol/mpi_check.hpp"
#include "device/host/host_device.hpp"

namespace lusolve::testing {
namespace {

struct World {
    int gpu = 0;
    std::map<std::string, std::unique_ptr<TestGrid>> grids;
};

World& world() {
    static World the_world;
    return the_world;
}

}  // namespace

int world_rank() {
    return rank_in(MPI_COMM_WORLD);
}

int world_size() {
    return ranks_in(MPI_COMM_WORLD);
}

bool on_gpu() {
    const char* name = std::getenv("LUSOLVE_TEST_BACKEND");
    return name != nullptr && std::string_view(name) == "cuda";
}

Tuning small_tuning() {
    Tuning tuning{.tiers = {{300, 160}, {40, 32}, {0, 12}}, .min_strip = 8};
    tuning.emulations.fill({.depth_per_root = 12});
    tuning.pieces = on_gpu() ? Tuning::Pieces{512, 256, 256} : Tuning::Pieces{48, 24, 16};
    return tuning;
}

Backend test_backend() {
    return on_gpu() ? cuda_backend(world().gpu, small_tuning()) : cpu_backend(small_tuning());
}

Backend tuned_backend() {
    return on_gpu() ? cuda_backend(world().gpu) : cpu_backend();
}

std::vector<GridShape> test_grids() {
    std::vector<GridShape> shapes{{1, 1}, {1, 2}, {2, 1}, {2, 2}, {2, 3}, {3, 2}};
    std::erase_if(shapes, [](GridShape shape) { return shape.rows * shape.cols > world_size(); });
    return shapes;
}

TestGrid::TestGrid(GridShape shape, const Backend& backend, const TeamOptions& options) {
    const bool inside = world_rank() < shape.rows * shape.cols;
    MPI_Comm_split(MPI_COMM_WORLD, inside ? 0 : MPI_UNDEFINED, 0, &comm);
    if (!inside) return;
    team = std::make_unique<Team>(comm, options);
    engine = std::make_unique<Engine>(*team, shape, backend);
}

TestGrid::~TestGrid() {
    engine.reset();
    team.reset();
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
}

void on_grid(GridShape shape, const std::function<void(Engine&)>& test) {
    SCOPED_TRACE("grid " + shape.text());
    std::unique_ptr<TestGrid>& grid = world().grids[shape.text()];
    if (!grid) grid = std::make_unique<TestGrid>(shape, test_backend());
    if (grid->engine) {
        EXPECT_NO_THROW(test(*grid->engine));
        EXPECT_EQ(grid->engine->memory().in_use(), 0);
    }
    sleepy_barrier();
}

void on_each_grid(const std::function<void(Engine&)>& test) {
    for (const GridShape shape : test_grids()) on_grid(shape, test);
}

void sleepy_barrier() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (Pacer pacer; !is_complete(request);) pacer.pause();
}

void set_up_world() {
    limit_blas_threads(1);
    if (!on_gpu()) return;
    Team team(MPI_COMM_WORLD);
    const Placement placement = find_placement(team, true);
    const Binding& binding = placement.bindings.at(team.rank());
    if (!binding.gpu) throw failure(Status::resource, "no GPU to test on: {}", binding.why_no_gpu);
    world().gpu = binding.gpu->ordinal;
    if (placement.shares_a_gpu()) let_nccl_share_a_gpu(binding.host, team.rank());
}

void tear_down_world() {
    world().grids.clear();
}

}  // namespace lusolve::testing
