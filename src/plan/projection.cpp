#include "plan/projection.hpp"

#include <numeric>
#include <random>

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
    Footprint most;
    // The first process column holds most. Its last rank gathers most from the others.
    for (const int rank : {0, job.grid.rows - 1}) {
        Script unused;
        as_rank(team, machine, job, rank, 1, unused, [&]<class T>(Engine& engine, T) {
            const Layout layout = engine.layout(job.n, job.n, job.block);
            const LuPlan<T> plan(engine, layout, {.pivoting = job.pivoting});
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
    std::vector<Script> scripts(job.gpus());
    Projection projection;
    for (int rank = 0; rank < std::ssize(scripts); ++rank) {
        as_rank(team, machine, job, rank, scale, scripts[rank], [&]<class T>(Engine& engine, T) {
            DeviceMatrix<T> A(engine, engine.layout(n, n, job.block / scale), "A");
            LuPlan<T>(engine, A.layout(), {.pivoting = job.pivoting})
                .factor(A, {.assumed_pivots = &pivots});
            const auto [sent, received, collectives] = engine.volume();
            projection.volumes.push_back(
                {sent * scale * scale, received * scale * scale, collectives});
        });
        if (progress) progress(double(rank + 1) / double(scripts.size()));
    }
    projection.course =
        team.call(Signature("the simulation"), [&] { return simulate(job.grid, scripts); });
    return projection;
}

}  // namespace lusolve::plan
