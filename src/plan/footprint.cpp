#include "plan/footprint.hpp"

#include <algorithm>

#include "device/gpu_tuning.hpp"
#include "driver/solver.hpp"
#include "driver/streaming.hpp"
#include "plan/stand_in.hpp"

namespace lusolve::plan {
namespace {

/// Calls `visit(engine, T{})` with an engine that only counts allocations. This rank holds every
/// place on its grid, so it is the first, and hears only itself when it asks the others.
template <class Visit>
void as_first_rank(Team& team, const Tuning& tuning, const Job& job, const Visit& visit) {
    const Machine no_machine;
    const Rates no_rates;
    Script unused;
    const ProcessGrid grid(job.grid, team.rank(), std::vector(job.gpus(), team.rank()));
    with_stand_in(
        team, grid, {no_machine.card, no_machine.links, no_rates, tuning, unused},
        [&](Engine& engine) { with_scalar(job.type, [&](auto zero) { visit(engine, zero); }); });
}

bool can_emulate(const Card& card, ScalarType type) {
    return card.rates.contains(type) && !card.rates.at(type).emulated.points.empty();
}

/// Products that have no rates cannot be projected, so they are not planned.
FactorOptions options_on(const Card& card, const Job& job) {
    const bool is_mixed = job.precision == Precision::mixed;
    const bool emulates =
        job.products != Products::native && (!is_mixed || can_emulate(card, job.single_type()));
    return {.precision = job.precision,
            .right_hand_sides = job.nrhs,
            .pivoting = job.pivoting,
            .products = emulates ? Products::automatic : Products::native};
}

double spare_for_streaming(const Machine& machine, const Job& job) {
    return (1 - MemoryBudget::margin) * room_on(machine, job.gpus(), job) -
           bare_footprint(gpu_tuning(), job).sides;
}

template <class T>
StreamingPlan streaming_plan(const Machine& machine, const Job& job) {
    return StreamingPlan::of<T>(job.first_layout(), Purpose::factors, job.nrhs,
                                tuning_for(machine.card), spare_for_streaming(machine, job));
}

/// The solver's own choices take no more than arithmetic here.
template <class T>
Method streamed_method(const Machine& machine, const Job& job) {
    const Tuning tuning = tuning_for(machine.card);
    const Layout layout = job.first_layout();
    const StreamingPlan plan = streaming_plan<T>(machine, job);
    const bool emulates = job.products != Products::native && tuning.emulation<T>().is_faster;
    const LuMethod lu = fit_to_streaming<T>(
        {{emulates ? Encoded::most_depth : 0}, job.pivoting, {.buffer = plan.buffer_columns}},
        layout, tuning, spare_for_streaming(machine, job) - plan.buffer_bytes);
    Footprint taken = bare_footprint(tuning, job);
    taken.on_host = std::exchange(taken.matrix, 0);
    taken.workspace =
        std::max(plan.least_bytes, plan.buffer_bytes + workspace_bytes<T>(layout, tuning, lu));
    return {lu, job.type, job.precision == Precision::mixed ? no_mixed_streaming : "", taken};
}

}  // namespace

double Footprint::needed() const {
    return total() + std::min(total() / 64, double(128 * MiB));
}

Footprint bare_footprint(const Tuning& tuning, const Job& job) {
    return with_scalar(job.type, [&]<class T>(T) {
        const Layout layout = job.first_layout();
        const auto needs = MemoryPlan::of<T>(layout, job.nrhs, tuning);
        return Footprint{job.matrices * needs.matrix,
                         job.sides * DeviceMatrix<T>::bytes_needed(layout.with_columns(job.nrhs)),
                         needs.checks + bookkeeping_bytes(job.n, job.nrhs)};
    });
}

Footprint least_footprint(Team& team, const Tuning& tuning, const Job& job) {
    Footprint found = bare_footprint(tuning, job);
    if (!job.eliminates) return found;
    as_first_rank(team, tuning, job, [&]<class T>(Engine& engine, T) {
        const LuPlan<T> plan(engine, job.first_layout(), {.pivoting = job.pivoting});
        found.workspace = std::max(found.workspace, double(engine.memory().in_use()));
    });
    return found;
}

double room_on(const Machine& machine, int gpus, const Job& job) {
    const double free = machine.card.memory - (gpus > 1 ? machine.links.memory : 0);
    return std::max(std::min(free, job.memory.value_or(free)), 0.0);
}

Tuning tuning_for(const Card& card) {
    Tuning tuning = gpu_tuning();
    auto* emulation = tuning.emulations.data();
    for (const ScalarType type : {ScalarType::s, ScalarType::d, ScalarType::c, ScalarType::z}) {
        emulation++->is_faster = can_emulate(card, type);
    }
    return tuning;
}

bool can_stream(const Machine& machine, const Job& job) {
    const Footprint bare = bare_footprint(gpu_tuning(), job);
    const int neighbours = std::min(machine.links.gpus_per_host, job.gpus());
    if (bare.matrix * neighbours > (1 - MemoryBudget::host_margin) * machine.host.memory) {
        return false;
    }
    return with_scalar(job.type, [&]<class T>(T) {
        return bare.sides + streaming_plan<T>(machine, job).least_bytes <=
               room_on(machine, job.gpus(), job);
    });
}

Method method_on(Team& team, const Machine& machine, const Job& job) {
    if (job.is_streamed) {
        return with_scalar(job.type, [&]<class T>(T) { return streamed_method<T>(machine, job); });
    }
    const Tuning tuning = tuning_for(machine.card);
    Method method{.type = job.type, .footprint = bare_footprint(tuning, job)};
    as_first_rank(team, tuning, job, [&]<class T>(Engine& engine, T) {
        Footprint& taken = method.footprint;
        const DeviceMatrix<T> A(engine, job.first_layout(), "A");
        const Solver<T> solver(
            engine, A, Custody::spare, options_on(machine.card, job), {},
            MemoryBudget(engine, 1, room_on(machine, job.gpus(), job) - taken.sides),
            [](Range, View<T>) {});
        method.lu = {solver.history().update, job.pivoting};
        method.fallback = solver.history().fallback;
        if (solver.precision() == Precision::mixed) method.type = job.single_type();

        double beside_a = double(engine.memory().in_use()) - taken.matrix;
        if (method.type != job.type) {
            taken.workspace += MemoryPlan::of<T>(A.layout(), job.nrhs, tuning).mixed;
        } else if (solver.keeps_a()) {
            beside_a -= taken.matrix;
        }
        taken.workspace = std::max(taken.workspace, beside_a);
    });
    return method;
}

}  // namespace lusolve::plan
