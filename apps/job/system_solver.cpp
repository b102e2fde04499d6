#include "job/system_solver.hpp"

#include <limits>

#include "comm/protocol/gather.hpp"
#include "driver/timing.hpp"
#include "io/trace.hpp"
#include "job/fingerprint.hpp"
#include "job/rounding.hpp"

namespace lusolve::cli {

template <class T>
SystemSolver<T>::SystemSolver(const Task& task, std::initializer_list<Index> other_columns)
    : task_(task),
      system_(task.system),
      engine_(task.hardware.engine()),
      report_(task.report),
      layout_(task.hardware.layout(system_.n)),
      budget_(task.hardware.budget()),
      plan_(MemoryPlan::of<T>(layout_, task.right_hand_sides, engine_.device().tuning())) {
    report_.block = layout_.rows.block;
    double others = bookkeeping_bytes(system_.n, system_.nrhs.value_or(0));
    for (const Index cols : other_columns) {
        others += DeviceMatrix<T>::bytes_needed(layout_.with_columns(cols));
    }
    const bool takes_matrix = !system_.kept || system_.A;
    streams_ = system_.kept ? takes_matrix && needs_streaming<T>(engine_, layout_,
                                                                 task.right_hand_sides, budget_)
                            : !task.fits && budget_.room_on_host() > 0;
    budget_.require(others + plan_.checks + (takes_matrix && !streams_ ? plan_.matrix : 0),
                    system_.description());
    if (!system_.kept) return;
    state_ = std::any_cast<const State&>(system_.kept->state);
    solver().require_whole();
    solver().options = options();
    solver().caller = caller();
}

template <class T>
SystemSolver<T>::~SystemSolver() {
    engine_.timeline().stop();
}

template <class T>
FactorOptions SystemSolver<T>::options() const {
    return {.precheck = false,  // `scan` comes before B is read
            .equilibrate = task_.options.equilibrate,
            .progress = task_.session.console().progress("factoring"),
            .precision = task_.options.precision,
            .right_hand_sides = task_.right_hand_sides,
            .pivoting = task_.options.pivoting(),
            .allow_ill_conditioned = task_.options.allow_ill_conditioned,
            .products = task_.options.products};
}

template <class T>
Caller SystemSolver<T>::caller() const {
    return {.name = system_.name,
            .allowance = "give --allow-ill-conditioned",
            .give_a = "give A too, with --matrix",
            .needs_factors = task_.why_native,
            .to_last_digit = task_.to_last_digit};
}

template <class T>
DeviceMatrix<T> SystemSolver<T>::new_matrix(Index cols, std::string_view name) const {
    return {engine_, layout_.with_columns(cols), name};
}

template <class T>
DeviceMatrix<T> SystemSolver<T>::new_square(std::string_view name, Purpose purpose) {
    if (!streams_) return {engine_, layout_, name};
    const std::string what = system_.description();
    const auto buffer =
        allocate_buffer<T>(engine_, layout_, purpose, task_.right_hand_sides, budget_, what);
    std::optional<DeviceMatrix<T>> matrix;
    report_.seconds.lock +=
        timed(engine_, [&] { matrix = allocate_on_host(engine_, layout_, buffer, budget_, what); });

    task_.session.console().note(streaming_notice(name));
    return std::move(matrix).value();
}

template <class T>
void SystemSolver<T>::read() {
    if (!system_.is_factored()) return read_to_factor();
    if (system_.A) read_beside_factors();
}

template <class T>
void SystemSolver<T>::read_to_factor() {
    state_.factored = std::make_shared<Factored>(
        new_square("A", is_to_keep() ? Purpose::checks : Purpose::factors));
    DeviceMatrix<T>& A = state_.factored->entries;
    state_.factored->solver.emplace(
        engine_, A, is_to_keep() ? Custody::keep : Custody::spare, options(), caller(), budget_,
        is_to_keep() ? nullptr : system_.A.value().template reader<T>(engine_, layout_));
    report_.seconds.lock += solver().history().lock_seconds;
    fill_a(A);
    drive([&] { solver().survey(); });
    scan(solver().survey());
}

template <class T>
void SystemSolver<T>::read_beside_factors() {
    if (is_to_keep() && !streams_) {
        budget_.require(2 * plan_.matrix + plan_.checks,
                        system_.description() + " beside its factors, to check later solves");
    }
    DeviceMatrix<T> A = new_square("A", Purpose::factors);  // whose place it holds
    fill_a(A);
    const Survey found = survey(engine_, A);
    scan(found);
    state_.given = std::make_shared<Given>(
        std::nullopt, Reference<T>{A, found.infinity_norm(), found.one_norm()});
    const auto has_room_for_factors = [&] {
        if (!streams_) return budget_.room_beside(plan_.matrix + plan_.checks) >= 0;
        return DeviceMatrix<T>::bytes_needed(layout_.fullest()) <= budget_.room_on_host();
    };
    if (system_.kept || is_to_keep() || has_room_for_factors()) {
        state_.given->entries = std::move(A);
        return;
    }
    state_.given->reference.A = {
        layout_, system_.A.value().template reader<T>(engine_, layout_),
        slab_columns(layout_, size_of<T>, budget_.room_beside(plan_.checks))};
}

template <class T>
void SystemSolver<T>::fill_a(DeviceMatrix<T>& A) {
    fill(system_.A.value(), A, "reading A");
    if (task_.serving.takes_fingerprint) fingerprint_ += fingerprint(engine_, A);
}

template <class T>
void SystemSolver<T>::scan(const Survey& of_a) {
    require_no_underflow<T>(engine_, system_.A.value(), layout_, of_a, Lines::rows_and_columns);
    if (task_.options.no_precheck) return;
    try {
        precheck(of_a, system_.name);
    } catch (const Error& error) {
        if (error.status() != Status::singular) throw;
        note_singularity();
        if (!system_.A.value().holds_doubles || !holds_single(type_of<T>)) throw;
        throw failure(Status::singular, "{}; if it is zero only in type {}, use double precision",
                      error.what(), letter_of(type_of<T>));
    }
}

template <class T>
void SystemSolver<T>::read(const Source& source, DeviceMatrix<T>& B) {
    fill(source, B, "reading B");
    const Survey found = survey(engine_, B);
    require_no_underflow<T>(engine_, source, B.layout(), found, Lines::columns);
    if (!task_.options.no_precheck) require_finite(found, source.name);
}

template <class T>
void SystemSolver<T>::fill(const Source& source, DeviceMatrix<T>& matrix, const char* activity) {
    report_.seconds.read += timed(
        engine_, [&] { source.fill(engine_, matrix, task_.session.console().progress(activity)); });
}

template <class T>
void SystemSolver<T>::factor() {
    if (system_.saved) read_factors();
    report_.streamed = streams_ || solver().is_streamed();
    if (system_.A && !system_.kept) {
        const bool stays = state_.given ? state_.given->entries.has_value() : solver().keeps_a();
        task_.session.console().note(
            stays ? "keeping a copy of A for the checks"
                  : fmt::format("no room for a copy of A: it will be {} again for the checks",
                                system_.A->is_file() ? "read" : "generated"));
    }
    if (!task_.trace.empty()) start_trace(engine_);
    if (!system_.is_factored()) eliminate();
}

template <class T>
void SystemSolver<T>::read_factors() {
    state_.factored = std::make_shared<Factored>(new_square("the factors", Purpose::factors));
    DeviceMatrix<T>& LU = state_.factored->entries;
    const FactorInput& file = *system_.saved;
    report_.seconds.read += timed(engine_, [&] {
        file.read(engine_, LU, task_.session.console().progress("reading the factors"));
    });
    if (task_.serving.takes_fingerprint) {
        fingerprint_ += fingerprint(engine_, LU) + fingerprint(file.details());
    }
    state_.factored->solver.emplace(engine_, LU, file.details(), options(), caller(), budget_);
}

template <class T>
void SystemSolver<T>::eliminate() {
    const Volume before = engine_.volume();
    drive([&] { solver().factor(); });
    report_.factor_traffic = traffic_since(before);
    report_.tflops = lu_tflops(system_.n, system_.type, report_.seconds.factor);
}

template <class T>
const Original<T>* SystemSolver<T>::original() const {
    const Reference<T>* const reference = state_.given ? given() : solver().reference();
    return reference != nullptr ? &reference->A : nullptr;
}

template <class T>
Findings SystemSolver<T>::solve(const DeviceMatrix<T>& B, DeviceMatrix<T>& X, Op op) {
    return accept([&] { return solver().solve(B, X, op, given()); });
}

template <class T>
void SystemSolver<T>::invert(DeviceMatrix<T>& X) {
    accept([&] { return solver().invert(X, given()); });
}

template <class T>
Findings SystemSolver<T>::accept(const std::function<Findings()>& work) {
    const Volume before = engine_.volume();
    Findings findings;
    drive([&] {
        findings = work();
        note_findings(findings);
    });
    report_.solve_traffic = traffic_since(before);
    if (!task_.trace.empty()) write_trace(engine_, task_.trace);
    findings.require();
    report_.ill_conditioned = findings.error > three_digits;
    if (!report_.ill_conditioned && solver().scaled_rcond() < unit_roundoff<T>) {
        task_.session.console().warn(fmt::format(
            "{} is nearly singular: the result is right for its entries as they are, but their "
            "last digits decide it",
            system_.name));
    }
    return findings;
}

template <class T>
void SystemSolver<T>::drive(const std::function<void()>& work) {
    const History before = solver().history();
    const Stopwatch clock;
    try {
        note_history(before, timed(engine_, work));
    } catch (const Error& error) {
        note_history(before, clock.seconds());
        solver().forget_estimates();
        const bool may_be_regular = task_.options.pivot == Pivoting::none;
        if (error.status() == Status::singular && !may_be_regular) note_singularity();
        throw;
    }
}

template <class T>
void SystemSolver<T>::note_history(const History& before, double seconds) {
    const History& now = solver().history();
    const double factoring = now.factor_seconds - before.factor_seconds;
    const double solving = now.solve_seconds - before.solve_seconds;
    const double estimating = now.condition_seconds - before.condition_seconds;
    report_.seconds.factor += factoring;
    report_.seconds.solve += solving;
    report_.seconds.condition += estimating;
    report_.seconds.check += seconds - factoring - solving - estimating;
    if (!system_.is_factored()) report_.info = now.info;
    if (task_.options.precision == Precision::native) return;
    report_.iterations = now.iterations;
    if (now.fallback.empty() || report_.fallback) return;
    report_.fallback = now.fallback;
    task_.session.console().note("fell back to native precision: " + now.fallback);
}

template <class T>
void SystemSolver<T>::note_findings(const Findings& findings) {
    report_.digits = findings.digits();
    report_.forward_error = findings.error;
    if (!findings.bounds.empty()) report_.backward_error = findings.backward_error();
    if (findings.residual) report_.residual = findings.residual->scaled();
    report_.scaled = solver().is_scaled();
    report_.shuffled = solver().is_shuffled();
    if (solver().figures().one_norm) report_.rcond = solver().rcond();
    report_.rcond_is_rough = solver().precision() == Precision::mixed;
    report_.emulated_share = solver().figures().emulated_share;
    report_.pivot_growth = solver().figures().growth;
    std::optional<LogDeterminant>& determinant = state_.factored->determinant;
    if (!determinant) determinant = solver().log_determinant();
    report_.log_determinant = determinant;
}

template <class T>
void SystemSolver<T>::note_singularity() {
    report_.rcond = 0;
    report_.log_determinant = {0, -std::numeric_limits<double>::infinity()};
}

template <class T>
void SystemSolver<T>::write(const DeviceMatrix<T>& X, bool is_vector) {
    if (!task_.products.matrix) return;
    report_.seconds.write =
        timed(engine_, [&] { task_.products.matrix->write(engine_, X, is_vector); });
}

template <class T>
void SystemSolver<T>::write_factors() {
    if (!task_.products.factors) return;
    report_.seconds.write = timed(engine_, [&] {
        task_.products.factors->write(engine_, solver().factors(), solver().details(),
                                      task_.session.console().progress("writing the factors"));
    });
}

template <class T>
void SystemSolver<T>::keep_factors() {
    if (!is_to_keep()) return;
    task_.products.kept = std::make_shared<KeptFactors>(
        KeptFactors{task_.serving.keep_as, system_.n, system_.type, original() != nullptr,
                    fingerprint_, task_.options, task_.hardware, state_});
}

template <class T>
std::vector<Volume> SystemSolver<T>::traffic_since(Volume before) const {
    Team& team = engine_.team();
    return team.call(Signature("counting the traffic"),
                     [&] { return all_gather(team, engine_.volume() - before); });
}

#define INSTANTIATE(T) template class SystemSolver<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::cli
