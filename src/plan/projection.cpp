#include "plan/projection.hpp"

#include <numeric>
#include <random>

#include "plan/footprint.hpp"
#include "plan/stand_in.hpp"

namespace lusolve::plan {
namespace {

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

std::optional<Projection> project(Team& team, const Machine& machine, const Job& job,
                                  const std::function<void(double)>& progress) {
    const Index scale = scale_for(job);
    if (!is_short_enough(job, scale)) return std::nullopt;
    const Index n = ceil_div(job.n, scale);
    const Pivots pivots = likely_pivots(n, job.pivoting);
    Method method = method_on(team, machine, job);
    Streaming& streaming = method.lu.streaming;
    method.lu.update.depth /= scale;
    streaming = {ceil_div(streaming.slab, scale), ceil_div(streaming.buffer, scale)};
    const Tuning tuning = tuning_for(machine.card);
    const Rates& rates = machine.card.rates.at(method.type);
    std::vector<int> ranks(job.gpus());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::vector<Script> scripts(job.gpus());
    Projection projection;
    for (const int rank : ranks) {
        const Role role{machine.card,  machine.links, rates,       tuning,
                        scripts[rank], scale,         machine.host};
        with_stand_in(team, {job.grid, rank, ranks}, role, [&](Engine& engine) {
            with_scalar(method.type, [&]<class T>(T) {
                const Layout layout = engine.layout(n, n, job.block / scale);
                DeviceMatrix<T> A = job.is_streamed
                                        ? streamed_stand_in<T>(engine, layout, streaming.buffer)
                                        : DeviceMatrix<T>(engine, layout, "A");
                LuPlan<T>(engine, A.layout(), method.lu).factor(A, {.assumed_pivots = &pivots});
            });
            projection.volumes.push_back(engine.volume().with_bytes_times(scale * scale));
        });
        if (progress) progress(double(rank + 1) / double(scripts.size()));
    }
    projection.course =
        team.call(Signature("the simulation"), [&] { return simulate(job.grid, scripts); });
    return projection;
}

}  // namespace lusolve::plan
