#include "api/driving.hpp"

namespace lusolve::detail {

Signature with_options(Signature signature, const FactorOptions& options) {
    return signature.with("precheck", options.precheck)
        .with("measure_norm", options.measure_norm)
        .with("equilibrate", options.equilibrate)
        .with("stop_at_zero_pivot", options.stop_at_zero_pivot)
        .with("the block size", options.block)
        .with("the precision", static_cast<int>(options.precision))
        .with("right_hand_sides", options.right_hand_sides)
        .with("the pivoting", static_cast<int>(options.pivoting))
        .with("allow_ill_conditioned", options.allow_ill_conditioned)
        .with("safeguards", options.safeguards)
        .with("the products", static_cast<int>(options.products));
}

void check_options(const FactorOptions& options, const MatrixState& A) {
    if (options.pivoting > Pivoting::none) {
        throw Error(Status::invalid_input, "the pivoting must be partial, tournament or none");
    }
    if (options.products > Products::emulated) {
        throw Error(Status::invalid_input, "the products must be automatic, native or emulated");
    }
    if (options.precision == Precision::native) return;
    if (options.precision != Precision::mixed || A.rows() != A.cols()) {
        throw Error(Status::invalid_input, "the precision must be native, or mixed for a square A");
    }
}

FactorOptions relayed(FactorOptions options, Team& team) {
    if (!options.progress) return options;
    options.progress = [&team, tell = std::move(options.progress)](double done) {
        team.on_calling_thread([&] { tell(done); });
    };
    return options;
}

MemoryBudget unlimited_budget_of(const ContextState& context) {
    return MemoryBudget::unlimited(context.engine(), context.arrangement().ranks_on_device);
}

MemoryBudget budget_of(const ContextState& context) {
    Engine& engine = context.engine();
    if (!engine.computes()) return unlimited_budget_of(context);
    return {engine, context.arrangement().ranks_on_device, context.memory_limit,
            "the context's memory"};
}

Tally::~Tally() {
    const double factoring = history_.factor_seconds - factor_seconds_;
    const double estimating = history_.condition_seconds - condition_seconds_;
    const double solving = history_.solve_seconds - solve_seconds_;
    Figures::Seconds& seconds = context_.figures.seconds;
    seconds.factor += factoring;
    seconds.condition += estimating;
    seconds.solve += solving;
    seconds.check += std::max(clock_.seconds() - factoring - estimating - solving, 0.0);

    const Volume moved = context_.engine().volume() - volume_;
    traffic_.bytes_sent += moved.bytes_sent;
    traffic_.bytes_received += moved.bytes_received;
    traffic_.collectives += moved.collectives;
    traffic_.bytes_loaded += moved.bytes_loaded;
    traffic_.bytes_stored += moved.bytes_stored;
}

}  // namespace lusolve::detail
