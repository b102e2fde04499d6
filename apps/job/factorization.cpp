#include "job/factorization.hpp"

#include <limits>

#include "api/internals.hpp"
#include "cli/timing.hpp"
#include "cli/trace.hpp"
#include "factor/survey.hpp"
#include "job/fingerprint.hpp"
#include "solve/mixed.hpp"
#include "solve/residual.hpp"

namespace lusolve::cli {
namespace {

using internals::device_matrix_of;

std::string remedy_for(const Task& task) {
    std::string remedy(task.options.pivot == Pivoting::partial ? usual_remedy
                                                               : "use --pivot partial");
    if (!task.system.is_factored() || !task.system.A) return remedy;
    return fmt::format("the factors may be those of another matrix than {}; if not, {}",
                       task.system.A->name, remedy);
}

/// A few entries that underflow do no harm, but all those of a row or a column do.
void warn_of_underflow(const Task& task, const Source& source, const std::vector<Sizes>& lines,
                       std::string_view noun) {
    if (!source.holds_doubles || !holds_single(task.system.type)) return;
    const auto lost = std::ranges::find_if(
        lines, [](const Sizes& line) { return line.largest < std::numeric_limits<float>::min(); });
    if (lost == lines.end()) return;
    task.session.console().warn(
        fmt::format("{}: {} {} is zero or subnormal once it is rounded to type {}; unless it is "
                    "zero in the file too, use double precision",
                    source.name, noun, lost - lines.begin() + 1, letter_of(task.system.type)));
}

/// The host's arrays with a value for each row or column: pivots, norms and so on.
constexpr double bookkeeping_bytes = 64;

}  // namespace

template <class T>
Factorization<T>::Factorization(const Task& task, double other_bytes)
    : task_(task),
      system_(task.system),
      engine_(task.hardware.engine()),
      report_(task.report),
      layout_(task.hardware.layout(system_.n)),
      budget_(task.hardware) {
    report_.block = layout_.rows.block;
    const double matrix_bytes =
        system_.kept && !system_.A ? 0 : DeviceMatrix<T>::bytes_needed(layout_);
    budget_.require(matrix_bytes + other_bytes +
                        bookkeeping_bytes * (double(system_.n) + double(system_.nrhs.value_or(0))),
                    system_.description());
    if (system_.kept) {
        const auto& state = std::any_cast<const State&>(system_.kept->state);
        factored_ = state.factored;
        copy_ = state.copy;
        if (system_.A) allocate_copy();
        return;
    }
    factored_ = std::make_shared<Factored>(Factored{new_matrix(system_.n)});
    if (system_.is_factored()) return;
    reserved_.emplace(engine_, layout_, LuMethod{.pivoting = task.options.pivot});
    budget_.require(other_bytes, system_.description() + " with its workspace");
    if (refines() && !budget_.has_room_for(other_bytes + mixed_bytes())) {
        why_native_ = "there is no room for a single-precision copy of A";
    }
}

template <class T>
Factorization<T>::~Factorization() {
    engine_.timeline().stop();
}

template <class T>
Matrix<T> Factorization<T>::new_matrix(Index cols) const {
    return Matrix<T>(task_.hardware.context(), system_.n, cols, {layout_.rows.block});
}

template <class T>
void Factorization<T>::allocate_copy() {
    copy_ = std::make_shared<Original>(Original{new_matrix(system_.n)});
}

template <class T>
void Factorization<T>::read() {
    if (!system_.A) return;
    Matrix<T>& A = system_.kept ? copy_->matrix : factored_->matrix;
    fill(*system_.A, A, "reading A");
    if (task_.serving.takes_fingerprint) {
        fingerprint_ += fingerprint(engine_, device_matrix_of(A));
    }
    if (task_.options.no_precheck) return;
    const Survey found = survey(engine_, device_matrix_of(A));
    warn_of_underflow(task_, *system_.A, found.rows, "row");
    warn_of_underflow(task_, *system_.A, found.columns, "column");
    noting_singularity([&] { precheck(found, system_.name); });
}

template <class T>
void Factorization<T>::read(const Source& source, Matrix<T>& matrix, const char* activity) {
    fill(source, matrix, activity);
    if (task_.options.no_precheck) return;
    const Survey found = survey(engine_, device_matrix_of(matrix));
    warn_of_underflow(task_, source, found.columns, "column");
    require_finite(found, source.name);
}

template <class T>
void Factorization<T>::insist_on_original(std::string_view purpose) {
    if (copy_) return;
    if (!system_.A) {
        throw failure(Status::invalid_input, "{} needs A beside its factors; give --matrix",
                      purpose);
    }
    budget_.require(DeviceMatrix<T>::bytes_needed(layout_) + mixed_bytes(),
                    fmt::format("{} with a copy of A for {}", system_.description(), purpose));
    allocate_copy();
}

template <class T>
void Factorization<T>::keep_original(double bytes_to_spare) {
    if (system_.kept || !system_.A) return;
    Console& console = task_.session.console();
    bytes_to_spare += 1.5 * mixed_bytes();  // with its workspace
    if (copy_ || budget_.has_room_for(DeviceMatrix<T>::bytes_needed(layout_) + bytes_to_spare)) {
        console.note("keeping a copy of A for the residual check");
        if (!copy_) allocate_copy();
        copy_->matrix.copy_from(factored_->matrix);
    } else {
        console.note(
            fmt::format("no room for a copy of A: it will be {} again for the residual check",
                        system_.A->is_file() ? "read" : "generated"));
    }
}

template <class T>
const Lu<T>& Factorization<T>::factor() {
    if (reserved_) engine_.call(Signature("freeing the workspace"), [&] { reserved_.reset(); });
    if (!task_.trace.empty()) start_trace(engine_);
    if (system_.saved) read_factors();
    if (!factored_->lu) eliminate();
    return lu();
}

template <class T>
void Factorization<T>::eliminate() {
    if (precision() != task_.options.precision) factored_->fallback = why_native_;
    const FactorOptions options{.precheck = false,
                                .equilibrate = task_.options.equilibrate,
                                .block = layout_.rows.block,
                                .progress = task_.session.console().progress("factoring"),
                                .precision = precision(),
                                .right_hand_sides = task_.right_hand_sides,
                                .pivoting = task_.options.pivot};
    const Volume before = engine_.volume();
    const Stopwatch clock;
    try {
        noting_singularity([&] { factored_->lu = Lu<T>::in_place(factored_->matrix, options); });
    } catch (const internals::ZeroPivot& stop) {
        report_.seconds.factor = clock.seconds();
        note_fallback(stop.fallback);
        throw;
    }
    report_.factor_traffic = traffic_since(before);
    report_.info = lu().info();
    report_.seconds.factor = lu().seconds();
    report_.tflops = lu_tflops(system_.n, system_.type, lu().seconds());
}

template <class T>
void Factorization<T>::read_factors() {
    DeviceMatrix<T> entries = device_matrix_of(factored_->matrix);
    report_.seconds.read += time([&] {
        system_.saved->read(engine_, entries,
                            task_.session.console().progress("reading the factors"));
    });
    if (task_.serving.takes_fingerprint) {
        fingerprint_ += fingerprint(engine_, entries) + fingerprint(system_.saved->details());
    }
    factored_->lu = internals::restore(factored_->matrix, system_.saved->details());
}

template <class T>
void Factorization<T>::solve(const std::function<void()>& work) {
    const Volume before = engine_.volume();
    try {
        noting_singularity([&] { report_.seconds.solve = time(work); });
        report_.solve_traffic = traffic_since(before);
    } catch (const Error&) {
        note_precision();
        throw;
    }
    note_precision();
}

template <class T>
void Factorization<T>::note_precision() {
    if (task_.options.precision == Precision::native) return;
    report_.iterations = lu().iterations();
    note_fallback(lu().fallback());
}

template <class T>
void Factorization<T>::note_fallback(const std::string& reason) {
    const std::string& first = factored_->fallback.empty() ? reason : factored_->fallback;
    if (first.empty()) return;
    report_.fallback = first;
    task_.session.console().note("fell back to native precision: " + first);
}

/// To factor in.
template <class T>
Precision Factorization<T>::precision() const {
    const bool is_free = why_native_.empty() || holds_single(type_of<T>);
    return is_free ? task_.options.precision : Precision::native;
}

/// Whether this job sets out to refine from a single-precision copy.
template <class T>
bool Factorization<T>::refines() const {
    return !system_.is_factored() && precision() == Precision::mixed && !holds_single(type_of<T>) &&
           !check_columns(layout_, task_.right_hand_sides);
}

template <class T>
double Factorization<T>::mixed_bytes() const {
    return refines() ? MixedLu<Double<T>>::bytes_needed(layout_, task_.right_hand_sides) : 0;
}

template <class T>
void Factorization<T>::assess() {
    if (!task_.trace.empty()) write_trace(engine_, task_.trace);
    const bool is_rough = lu().precision() == Precision::mixed;
    if (factored_->assessed != lu().precision()) {
        report_.seconds.condition = time([&] { factored_->rcond = lu().rcond(); });
        if (!system_.saved || system_.saved->details().largest_entry) {
            factored_->growth = lu().pivot_growth();
        }
        if (!is_rough) factored_->determinant = lu().log_determinant();
        factored_->assessed = lu().precision();
    }
    report_.rcond = factored_->rcond;
    report_.ill_conditioned = factored_->rcond < unit_roundoff<T>;
    report_.rcond_is_rough = is_rough;
    report_.pivot_growth = factored_->growth;
    report_.log_determinant = factored_->determinant;
}

template <class T>
const Matrix<T>& Factorization<T>::original() {
    Matrix<T>& A = factored_->matrix;
    if (!factored_->lu) return A;
    if (copy_) return copy_->matrix;
    if (refines() && lu().precision() == Precision::mixed) return A;
    factored_->lu.reset();
    fill(system_.A.value(), A, "reading A again");
    return A;
}

template <class T>
void Factorization<T>::check(const Matrix<T>& X, Matrix<T>& B, Op op) {
    if (!system_.has_original()) return check_finite(X);
    const DeviceMatrix<T> A = device_matrix_of(original());
    std::optional<double> norm;
    if (copy_) {
        std::optional<double>& known = op == Op::none ? copy_->infinity_norm : copy_->one_norm;
        if (!known) known = operator_norm(engine_, A, op);
        norm = known;
    }
    DeviceMatrix<T> R = device_matrix_of(B);
    const Residual residual = measure_residual(engine_, A, device_matrix_of(X), R, op, norm);
    report_.residual = residual.scaled;
    require_accurate(residual, remedy_for(task_));
}

template <class T>
void Factorization<T>::check_finite(const Matrix<T>& X) {
    if (!survey(engine_, device_matrix_of(X)).not_finite) return;
    require_accurate({.backward_error = std::numeric_limits<double>::infinity()},
                     remedy_for(task_));
}

template <class T>
void Factorization<T>::write(const Matrix<T>& X, bool is_vector) {
    if (!task_.products.matrix) return;
    report_.seconds.write =
        time([&] { task_.products.matrix->write(engine_, device_matrix_of(X), is_vector); });
}

template <class T>
void Factorization<T>::write_factors() {
    if (!task_.products.factors) return;
    report_.seconds.write = time([&] {
        task_.products.factors->write(engine_, device_matrix_of(factored_->matrix),
                                      internals::details_of(lu()),
                                      task_.session.console().progress("writing the factors"));
    });
}

template <class T>
void Factorization<T>::keep_factors() {
    if (task_.serving.keep_as.empty()) return;
    task_.products.kept = std::make_shared<KeptFactors>(
        KeptFactors{task_.serving.keep_as, system_.n, system_.type, copy_ != nullptr, fingerprint_,
                    task_.options, task_.hardware, State{factored_, copy_}});
}

template <class T>
double Factorization<T>::time(const std::function<void()>& work) const {
    return timed(engine_.team(), work);
}

template <class T>
std::vector<Volume> Factorization<T>::traffic_since(Volume before) const {
    Team& team = engine_.team();
    return team.call(Signature("counting the traffic"),
                     [&] { return all_gather(team, engine_.volume() - before); });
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
        if (task_.options.pivot == Pivoting::none) throw;  // A may well be regular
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
