#include "plan/projection.hpp"

#include <numeric>
#include <random>

#include "driver/memory_budget.hpp"
#include "driver/memory_plan.hpp"
#include "factor/lu.hpp"
#include "plan/stand_in.hpp"

namespace lusolve::plan {
namespace {

/// Calls `visit(engine, T{})` with an engine that stands for one rank of the job.
template <class Visit>
void as_rank(Team& team, const Machine& machine, const Job& job, int rank, Index scale,
             Script& script, const Visit& visit) {
    std::vector<int> ranks(job.gpus());
    std::iota(ranks.begin(), ranks.end(), 0);
    const Role role{machine.card, machine.links, machine.card.rates.at(job.type), script, scale};
    Engine engine(team, ProcessGrid(job.grid, rank, std::move(ranks)), stand_in(role));
    with_scalar(job.type, [&](auto zero) { visit(engine, zero); });
}

/// As the driver chooses it, after a copy of A for the checks if that fits.
template <class T>
LuMethod method_for(Engine& engine, const Machine& machine, const Job& job) {
    const Layout layout = engine.layout(job.n, job.n, job.block);
    const auto needs = MemoryPlan::of<T>(layout, 1, engine.device().tuning());
    const double nccl = job.gpus() > 1 ? machine.links.memory : 0;
    double room = (1 - MemoryBudget::margin) * (machine.card.memory - nccl) - needs.matrix;
    if (room >= needs.matrix + needs.checks) room -= needs.matrix + needs.checks;
    const bool emulates =
        job.products != Products::native && engine.device().tuning().emulation<T>().is_faster;
    const UpdateMethod wanted{emulates ? Encoded::most_depth : 0};
    return {fit_to_factorization<T>(wanted, layout, engine.device().tuning(), [&] { return room; }),
            job.pivoting};
}

LuMethod method_for(Team& team, const Machine& machine, const Job& job) {
    Script unused;
    LuMethod method;
    as_rank(team, machine, job, 0, 1, unused,
            [&]<class T>(Engine& engine, T) { method = method_for<T>(engine, machine, job); });
    return method;
}

double steps_of(const Job& job) {
    return double(job.n) / double(std::min<Index>(job.block, 1024));
}

/// The host's work in a rehearsal is mostly to plan these moves of the rows of L.
double moves_of(const Job& job) {
    return double(job.grid.rows) * double(job.n) * steps_of(job);
}

/// A smaller copy of the job keeps that work to about a second.
Index scale_for(const Job& job) {
    Index scale = 1;
    while (moves_of(job) > 5e7 * double(scale) && job.block % (2 * scale) == 0 && scale < 64) {
        scale *= 2;
    }
    return scale;
}

/// Every rank's every step stays in memory, at up to 2 KiB each.
bool is_short_enough(const Job& job, Index scale) {
    return steps_of(job) * job.gpus() <= 1.25e6 && moves_of(job) <= 2e9 * double(scale);
}

Pivots likely_pivots(Index n, Pivoting pivoting) {
    std::mt19937_64 random(n);
    Pivots pivots;
    for (Index j = 0; j < n; ++j) {
        pivots.rows.push_back(pivoting == Pivoting::none ? j : j + Index(random() % (n - j)));
    }
    return pivots;
}

}  // namespace

Footprint footprint(Team& team, const Machine& machine, const Job& job) {
    const LuMethod method = method_for(team, machine, job);
    Footprint most;
    // The first process column holds most. Its last rank gathers most from the others.
    for (const int rank : {0, job.grid.rows - 1}) {
        Script unused;
        as_rank(team, machine, job, rank, 1, unused, [&]<class T>(Engine& engine, T) {
            const Layout layout = engine.layout(job.n, job.n, job.block);
            const LuPlan<T> plan(engine, layout, method);
            const auto needs = MemoryPlan::of<T>(layout, 1, engine.device().tuning());
            const Footprint own{needs.matrix,
                                std::max(double(engine.memory().in_use()), needs.checks)};
            if (own.total() > most.total()) most = own;
        });
    }
    return most;
}

std::optional<Projection> project(Team& team, const Machine& machine, const Job& job,
                                  const std::function<void(double)>& progress) {
    const Index scale = scale_for(job);
    if (!is_short_enough(job, scale)) return std::nullopt;
    const Index n = ceil_div(job.n, scale);
    const Pivots pivots = likely_pivots(n, job.pivoting);
    LuMethod method = method_for(team, machine, job);
    method.update.depth /= scale;
    std::vector<Script> scripts(job.gpus());
    Projection projection;
    for (int rank = 0; rank < std::ssize(scripts); ++rank) {
        as_rank(team, machine, job, rank, scale, scripts[rank], [&]<class T>(Engine& engine, T) {
            DeviceMatrix<T> A(engine, engine.layout(n, n, job.block / scale), "A");
            LuPlan<T>(engine, A.layout(), method).factor(A, {.assumed_pivots = &pivots});
            projection.volumes.push_back(engine.volume().with_bytes_times(scale * scale));
        });
        if (progress) progress(double(rank + 1) / double(scripts.size()));
    }
    projection.course =
        team.call(Signature("the simulation"), [&] { return simulate(job.grid, scripts); });
    return projection;
}

}  // namespace lusolve::plan
