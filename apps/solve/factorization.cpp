#include "solve/factorization.hpp"

#include <array>
#include <limits>

#include "api/internals.hpp"
#include "cli/timing.hpp"
#include "cli/trace.hpp"
#include "cli/values.hpp"
#include "factor/survey.hpp"
#include "solve/mixed.hpp"
#include "solve/residual.hpp"

namespace lusolve::cli {
namespace {

using internals::device_matrix_of;

using Name = std::pair<std::string_view, std::string_view>;
constexpr std::array pivot_rules{Name{"partial", "partial"}};

/// The host's arrays with a value for each row or column: pivots, norms and so on.
constexpr double bookkeeping_bytes = 64;

}  // namespace

void FactorizationOptions::declare(Options& declared) {
    declared.value("--pivot", "RULE", pivot, one_of(pivot_rules), "partial, as in LAPACK");
    declared.value("--precision", "NAME", precision, one_of(precisions),
                   "native, or mixed: single-precision factors from the tensor cores, refined");
    declared.flag("--equilibrate", equilibrate, "Scale the rows and columns of A first");
    declared.flag("--no-precheck", no_precheck,
                  "Skip the scan for zero rows, zero columns, NaN and Inf");
    declared.output("--trace", trace, "Write a timeline that Perfetto opens");
}

template <class T>
Factorization<T>::Factorization(const Task& task, double other_bytes)
    : task_(task),
      engine_(task.hardware.engine()),
      report_(task.session.report()),
      layout_(task.hardware.layout(task.system.n)),
      budget_(task.hardware) {
    const System& system = task.system;
    report_.block = layout_.rows.block;
    budget_.require(DeviceMatrix<T>::bytes_needed(layout_) + mixed_bytes() + other_bytes +
                        bookkeeping_bytes * (double(system.n) + double(system.nrhs.value_or(0))),
                    system.description());
    A_ = new_matrix(system.n);
    reserved_.emplace(engine_, layout_);
    budget_.require(other_bytes + mixed_bytes(), system.description() + " with its workspace");
}

template <class T>
Matrix<T> Factorization<T>::new_matrix(Index cols) const {
    return Matrix<T>(task_.hardware.context(), task_.system.n, cols, {layout_.rows.block});
}

template <class T>
void Factorization<T>::read() {
    fill(task_.system.A, A_.value(), "reading A");
    if (task_.options.no_precheck) return;
    noting_singularity(
        [&] { precheck(survey(engine_, device_matrix_of(A_.value())), task_.system.A.name); });
}

template <class T>
void Factorization<T>::read(const Source& source, Matrix<T>& matrix, const char* activity) {
    fill(source, matrix, activity);
    if (task_.options.no_precheck) return;
    require_finite(survey(engine_, device_matrix_of(matrix)), source.name);
}

template <class T>
void Factorization<T>::insist_on_original(std::string_view option) {
    budget_.require(DeviceMatrix<T>::bytes_needed(layout_),
                    fmt::format("{} with a copy of A for {}", task_.system.description(), option));
    copy_ = new_matrix(task_.system.n);
}

template <class T>
void Factorization<T>::keep_original(double bytes_to_spare) {
    Console& console = task_.session.console();
    bytes_to_spare += 1.5 * mixed_bytes();  // with its workspace
    if (copy_ || budget_.has_room_for(DeviceMatrix<T>::bytes_needed(layout_) + bytes_to_spare)) {
        console.note("keeping a copy of A for the residual check");
        if (!copy_) copy_ = new_matrix(task_.system.n);
        copy_.value().copy_from(A_.value());
    } else {
        console.note(
            fmt::format("no room for a copy of A: it will be {} again for the residual check",
                        task_.system.A.is_file() ? "read" : "generated"));
    }
}

template <class T>
const Lu<T>& Factorization<T>::factor() {
    engine_.call(Signature("freeing the workspace"), [&] { reserved_.reset(); });
    if (!task_.options.trace.empty()) start_trace(engine_);
    const FactorOptions options{.precheck = false,
                                .equilibrate = task_.options.equilibrate,
                                .block = layout_.rows.block,
                                .progress = task_.session.console().progress("factoring"),
                                .precision = task_.options.precision,
                                .right_hand_sides = task_.system.nrhs.value_or(task_.system.n)};
    const Stopwatch clock;
    try {
        noting_singularity([&] { lu_ = Lu<T>::in_place(A_.value(), options); });
    } catch (const internals::ZeroPivot&) {
        report_.seconds.factor = clock.seconds();
        throw;
    }
    report_.info = lu_.value().info();
    report_.seconds.factor = lu_.value().seconds();
    report_.tflops = lu_tflops(task_.system.n, task_.system.type, lu_.value().seconds());
    return lu_.value();
}

template <class T>
void Factorization<T>::solve(const std::function<void()>& work) {
    try {
        noting_singularity([&] { report_.seconds.solve = time(work); });
    } catch (const Error&) {
        note_precision();
        throw;
    }
    note_precision();
}

template <class T>
void Factorization<T>::note_precision() {
    if (task_.options.precision == Precision::native) return;
    report_.iterations = lu_.value().iterations();
    if (lu_.value().fallback().empty()) return;
    report_.fallback = lu_.value().fallback();
    task_.session.console().note("fell back to native precision: " + lu_.value().fallback());
}

/// Of the single-precision copy.
template <class T>
double Factorization<T>::mixed_bytes() const {
    const System& system = task_.system;
    const bool copies = task_.options.precision == Precision::mixed && !holds_single(type_of<T>) &&
                        !check_columns(system.n, system.nrhs.value_or(system.n));
    return copies ? DeviceMatrix<Single<T>>::bytes_needed(layout_) : 0;
}

template <class T>
void Factorization<T>::assess() {
    if (!task_.options.trace.empty()) write_trace(engine_, task_.options.trace);
    report_.seconds.condition = time([&] { report_.rcond = lu_.value().rcond(); });
    report_.ill_conditioned = report_.rcond.value() < unit_roundoff<T>;
    report_.rcond_is_rough = lu_.value().precision() == Precision::mixed;
    if (!report_.rcond_is_rough) report_.log_determinant = lu_.value().log_determinant();
}

template <class T>
const Matrix<T>& Factorization<T>::original() {
    if (!lu_) return A_.value();
    if (copy_) return *copy_;
    if (mixed_bytes() > 0 && lu_.value().precision() == Precision::mixed) return A_.value();
    lu_.reset();
    fill(task_.system.A, A_.value(), "reading A again");
    return A_.value();
}

template <class T>
void Factorization<T>::check(const Matrix<T>& X, const Matrix<T>& B, Op op) {
    const Accuracy accuracy = check_solution(original(), X, B, op);
    report_.residual = accuracy.residual;
    const double limit = std::min(16 * double(X.rows()) * unit_roundoff<T>, 1e-3);
    require_accurate({accuracy.backward_error, accuracy.residual, limit});
}

template <class T>
void Factorization<T>::write(const Matrix<T>& X, bool is_vector) {
    if (task_.output == nullptr) return;
    report_.seconds.write =
        time([&] { task_.output->write(engine_, device_matrix_of(X), is_vector); });
}

template <class T>
double Factorization<T>::time(const std::function<void()>& work) const {
    return timed(engine_.team(), work);
}

template <class T>
void Factorization<T>::fill(const Source& source, Matrix<T>& matrix, const char* activity) {
    DeviceMatrix<T> entries = device_matrix_of(matrix);
    report_.seconds.read +=
        time([&] { source.fill(engine_, entries, task_.session.console().progress(activity)); });
}

template <class T>
void Factorization<T>::noting_singularity(const std::function<void()>& step) try {
    step();
} catch (const Error& error) {
    if (const auto* stop = dynamic_cast<const internals::ZeroPivot*>(&error)) {
        report_.info = stop->info;
    }
    if (error.status() == Status::singular) {
        report_.rcond = 0;
        report_.log_determinant = {0, -std::numeric_limits<double>::infinity()};
    }
    throw;
}

#define INSTANTIATE(T) template class Factorization<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::cli
