#include "solve/solver.hpp"

#include "cli/memory_budget.hpp"
#include "cli/timing.hpp"
#include "cli/trace.hpp"
#include "factor/lu.hpp"
#include "factor/survey.hpp"
#include "solve/multiply.hpp"
#include "solve/residual.hpp"
#include "solve/solve.hpp"

namespace lusolve::cli {
namespace {

/// The host's arrays with a value for each row or column: pivots, norms and so on.
constexpr double bookkeeping_bytes = 64;

/// The storage of one solve, and its steps. All are collective.
template <class T>
class Solver {
public:
    /// Allocates all that the solve cannot do without, so that it fails before reading anything.
    Solver(Session& session, Engine& engine, const System& system, const Layout& layout)
        : session_(session),
          engine_(engine),
          system_(system),
          report_(session.report()),
          A_(engine, layout, "A"),
          B_(engine, layout.with_columns(system.nrhs), "B"),
          X_(engine, B_.layout(), "X"),
          plan_(std::in_place, engine, layout) {}

    /// The bytes of A, B and X on this rank. The workspace is known only once it is planned.
    static double bytes_needed(const System& system, const Layout& layout) {
        return DeviceMatrix<T>::bytes_needed(layout) +
               2 * DeviceMatrix<T>::bytes_needed(layout.with_columns(system.nrhs)) +
               bookkeeping_bytes * (double(system.n) + double(system.nrhs));
    }

    void read(bool with_precheck) {
        fill(system_.A, A_, "reading A");
        if (with_precheck) precheck(survey(engine_, A_), system_.A.name);
        if (!system_.B) return sum_columns(engine_, A_, B_);
        fill(*system_.B, B_, "reading B");
        if (with_precheck) require_finite(survey(engine_, B_), system_.B->name);
    }

    /// The residual needs the original A, which the factors are about to overwrite.
    void keep_original_if_it_fits(const MemoryBudget& budget) {
        const double room_to_solve = 2 * DeviceMatrix<T>::bytes_needed(B_.layout());
        if (budget.has_room_for(DeviceMatrix<T>::bytes_needed(A_.layout()) + room_to_solve)) {
            session_.console().note("keeping a copy of A for the residual check");
            copy(engine_, A_, original_.emplace(engine_, A_.layout(), "a copy of A"));
        } else {
            session_.console().note(
                fmt::format("no room for a copy of A: it will be {} again for the residual check",
                            system_.A.is_file() ? "read" : "generated"));
        }
    }

    void factor() {
        const LuOptions options{.stop_at_zero_pivot = true,
                                .progress = session_.console().progress("factoring")};
        report_.seconds.factor = time([&] { pivots_ = plan_.value().factor(A_, options); });
        report_.info = pivots_.info;
        require_nonsingular(pivots_);
        report_.tflops = lu_tflops(system_.n, system_.type, report_.seconds.factor);
        engine_.call(Signature("freeing the workspace"), [&] { plan_.reset(); });
    }

    void solve() {
        copy(engine_, B_, X_);
        report_.seconds.solve = time([&] { lu_solve(engine_, A_, pivots_, X_); });
    }

    /// Uses up B, and the factors too if there is no copy of A.
    void check_residual() {
        if (!original_) fill(system_.A, A_, "reading A again");
        const Residual residual = measure_residual(engine_, original_ ? *original_ : A_, X_, B_);
        report_.residual = residual.scaled;
        require_accurate(residual);
    }

    void write(MatrixOutput& output) {
        report_.seconds.write = time([&] { output.write(engine_, X_, system_.is_vector); });
    }

private:
    double time(const std::function<void()>& work) { return timed(engine_.team(), work); }

    void fill(const Source& source, DeviceMatrix<T>& matrix, const char* task) {
        report_.seconds.read +=
            time([&] { source.fill(engine_, matrix, session_.console().progress(task)); });
    }

    Session& session_;
    Engine& engine_;
    const System& system_;
    Report& report_;
    DeviceMatrix<T> A_;
    DeviceMatrix<T> B_;
    DeviceMatrix<T> X_;
    std::optional<LuPlan<T>> plan_;
    std::optional<DeviceMatrix<T>> original_;
    Pivots pivots_;
};

template <class T>
void solve_in(Session& session, const Hardware& hardware, const System& system,
              const SolverOptions& options, MatrixOutput* output) {
    Engine& engine = hardware.engine();
    const Layout layout = hardware.layout(system.n);
    session.report().block = layout.rows.block;

    const MemoryBudget budget(hardware);
    budget.require(Solver<T>::bytes_needed(system, layout), system.description());
    Solver<T> solver(session, engine, system, layout);
    budget.require(0, system.description() + " with its workspace");

    solver.read(!options.no_precheck);
    solver.keep_original_if_it_fits(budget);
    if (!options.trace.empty()) start_trace(engine);
    solver.factor();
    solver.solve();
    if (!options.trace.empty()) write_trace(engine, options.trace);
    solver.check_residual();
    if (output != nullptr) solver.write(*output);
}

}  // namespace

void solve_system(Session& session, const Hardware& hardware, const System& system,
                  const SolverOptions& options, MatrixOutput* output) {
    with_scalar(system.type,
                [&]<class T>(T) { solve_in<T>(session, hardware, system, options, output); });
}

}  // namespace lusolve::cli
