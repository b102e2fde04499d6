#include "api/lu_state.hpp"

#include "api/files.hpp"
#include "api/layouts.hpp"
#include "api/streaming.hpp"

namespace lusolve::detail {

template <class T>
LuState<T>::~LuState() {
    const CurrentGpuKeeper keeper(staged_.context()->gpu());
    solver_.reset();
    lists_.reset();
}

template <class T>
void LuState<T>::factor_staged(Operation& operation) {
    const Index bytes = lists_.get_deleter().bytes;
    const Memory::Reserve reserve(operation.engine().memory(),
                                  std::span(lists_.get(), lists_ ? bytes : 0));
    const auto factor = [&](Solver<T>& solver) { factor_and_count(operation.context(), solver); };
    if (const auto refusal = change(operation, factor)) throw Error(*refusal);
    begin_use();
}

template <class T>
void LuState<T>::save(const std::string& path) {
    Operation operation(staged_.context(), signature("saving the factors").with("the path", path));
    operation.prepare([&] { require_square(); });
    if (summary_.precision == Precision::mixed) {
        use(operation,
            [](Solver<T>& solver) { solver.unscale("saved factors must work without A"); });
    }
    save_factors({staged_, solver_ ? solver_->details() : FactorDetails{}}, path);
}

template <class T>
template <class... Results>
std::optional<Error> LuState<T>::change(Operation& operation,
                                        const std::function<void(Solver<T>&)>& body,
                                        Results&... results) {
    std::vector<char> reason;
    Summary summary;
    std::vector<Index> pivots;
    const auto summarize = [&] {
        Solver<T>& solver = solver_.value();
        if (!solver.is_whole()) return;  // the pre-check has refused A
        if (home_ && solver.precision() == Precision::native) solver.unscale("");
        const History& history = solver.history();
        summary = {solver.pivots().info, history.factor_seconds, solver.precision(),
                   history.iterations, solver.has_plain_factors()};
        if (summary.has_plain_factors) pivots = solver.pivots().rows;
        reason.assign(history.fallback.begin(), history.fallback.end());
    };
    std::optional<Error> refusal = drive(
        operation, [&] { body(solver_.value()); }, summarize, summary, pivots, reason, results...);
    summary_ = summary;
    pivots_ = std::move(pivots);
    fallback_.assign(reason.begin(), reason.end());
    return refusal;
}

template <class T>
template <class... Results>
void LuState<T>::use(Operation& operation, const std::function<void(Solver<T>&)>& body,
                     Results&... results) {
    const auto counted = [&](Solver<T>& solver) {
        const Tally tally(operation.context(), solver.history(), &Figures::solve_traffic);
        body(solver);
    };
    operation.uses(staged_);
    std::optional<Error> refusal;
    try {
        if (summary_.precision == Precision::native) {
            refusal = drive(
                operation, [&] { counted(solver_.value()); }, {}, results...);
        } else {
            refusal = change(operation, counted, results...);
            if (summary_.precision == Precision::native) send_home();
        }
    } catch (const Error&) {
        if (solver_) solver_->forget_estimates();
        throw;
    }
    if (refusal) throw Error(*refusal);
}

template <class T>
void LuState<T>::send_home() {
    if (!home_ || watch_->written) return;  // the inverse has gone there
    Operation operation(staged_.context(), signature("the fallback to native precision"));
    operation.writes("A", *home_).run([&] {
        if (staged_.shares_storage_with(*home_)) return;
        operation.context().redistributor().copy(staged_.spread(), home_->spread());
    });
    watch_ = home_->watch();
}

template <class T>
void LuState<T>::begin_use() {
    has_factors_ = true;
    serial_ = ++staged_.context()->factorizations;
    if (home_) watch_ = home_->watch();
}

template <class T>
Signature LuState<T>::signature(std::string_view call) const {
    return signature_for<T>(call).with("the number of the factorization", serial_);
}

template <class T>
bool LuState<T>::is_home(const MatrixState& matrix) const {
    return home_ && matrix.overlaps_here(*home_);
}

template <class T>
void LuState<T>::require_intact(const MatrixState* written) const {
    if (!has_factors_) {
        throw Error(Status::invalid_input, "the last factorization has failed; factor again");
    }
    if (solver_) solver_->require_whole();
    if (watch_ && watch_->written) {
        throw Error(Status::invalid_input,
                    "the matrix that held the factors has been overwritten; factor again");
    }
    if (written != nullptr && is_home(*written)) {
        throw Error(Status::invalid_input, "the result must not overlap the factors");
    }
}

template <class T>
void LuState<T>::require_square(const MatrixState* written) const {
    require_intact(written);
    check_system(staged_.layout(), staged_.layout());
}

template <class T>
void LuState<T>::require_solvable(const MatrixState* written) const {
    require_square(written);
    if (solver_) require_nonsingular(solver_->pivots());
}

template <class T>
void LuState<T>::copy_factors(const MatrixState& to) {
    Operation operation(staged_.context(), signature("copying the factors"));
    const bool there_already = home_ && home_->is(to);
    (there_already ? operation.reads("the copy", to) : operation.writes("the copy", to))
        .prepare([&] {
            require_intact(there_already ? nullptr : &to);
            require_shape(to, "the copy", staged_.rows(), staged_.cols());
        });
    use(operation, [](Solver<T>& solver) { solver.unscale("the factors were asked for"); });
    if (!summary_.has_plain_factors) {
        throw Error(Status::invalid_input,
                    "the factors of A itself are beyond the range of its type, since its rows or "
                    "columns differ so in size; scale A first, or solve with this object");
    }
    if (there_already) return;
    operation.run([&] { operation.context().redistributor().copy(staged_.spread(), to.spread()); });
}

template <class T>
void LuState<T>::solve(const MatrixState& B, Op op) {
    Operation operation(staged_.context(),
                        signature("the solve").with("op", static_cast<char>(op)));
    std::optional<MatrixState> staged;
    operation.writes("B", B).prepare([&] {
        check_op(op);
        require_solvable(&B);
        require_shape(B, "B", order(), B.cols());
        staged = operation.stage(B, solving_layout(staged_.layout(), B), Use::update, "B");
    });
    use(operation, [&](Solver<T>& solver) {
        DeviceMatrix<T> X = staged.value().on_device<T>();
        solver.solve(X, op).require();
    });
}

template <class T>
std::vector<ErrorBounds> LuState<T>::refine(const MatrixState& A, const MatrixState& X,
                                            const MatrixState& B, Op op) {
    Operation operation(staged_.context(),
                        signature("the refinement").with("op", static_cast<char>(op)));
    std::optional<MatrixState> a;
    std::optional<MatrixState> x;
    std::optional<MatrixState> b;
    operation.reads("A", A).writes("X", X).reads("B", B).prepare([&] {
        check_op(op);
        require_solvable(&X);
        if (is_home(A) || is_home(B)) {
            throw failure(Status::invalid_input,
                          "{} holds the factors, but refinement needs the original",
                          is_home(A) ? "A" : "B");
        }
        require_shape(A, "A", order(), order());
        require_shape(X, "X", order(), X.cols());
        require_shape(B, "B", order(), X.cols());
        a = stage_or_stream(operation, A, staged_.layout(), Use::read, "A",
                            {Purpose::checks, X.cols()});
        x = operation.stage(X, solving_layout(staged_.layout(), X), Use::update, "X");
        b = operation.stage(B, x->layout(), Use::read, "B");
    });
    std::vector<ErrorBounds> bounds;
    const auto improve = [&](Solver<T>& solver) {
        DeviceMatrix<T> solution = x.value().on_device<T>();
        bounds = solver.refine(a.value().on_device<T>(), b.value().on_device<T>(), solution, op);
    };
    use(operation, improve, bounds);
    return bounds;
}

template <class T>
void LuState<T>::invert(const MatrixState& X) {
    Operation operation(staged_.context(), signature("the inverse"));
    std::optional<MatrixState> staged;
    operation.writes("the inverse", X).prepare([&] {
        require_solvable();
        require_shape(X, "the inverse", order(), order());
        const bool is_in_the_way =
            home_ && staged_.shares_storage_with(*home_) && X.may_overlap(*home_);
        staged = is_in_the_way
                     ? operation.stage_copy(X, staged_.layout(), Use::write, "the inverse")
                     : operation.stage(X, staged_.layout(), Use::write, "the inverse");
    });
    use(operation, [&](Solver<T>& solver) {
        DeviceMatrix<T> inverse = staged.value().on_device<T>();
        solver.invert(inverse).require();
    });
}

template <class T>
double LuState<T>::rcond(std::optional<double> one_norm) {
    Operation operation(
        staged_.context(),
        signature("the condition estimate")
            .with("the norm", one_norm ? fmt::format("{}", *one_norm) : "not given"));
    operation.prepare([&] {
        require_square();
        if (one_norm && *one_norm < 0) {
            throw failure(Status::invalid_input, "a norm cannot be {}", *one_norm);
        }
    });
    double estimate = 0;
    use(
        operation, [&](Solver<T>& solver) { estimate = solver.rcond(one_norm); }, estimate);
    return estimate;
}

template <class T>
double LuState<T>::pivot_growth() {
    Operation operation(staged_.context(), signature("the pivot growth"));
    operation.prepare([&] {
        require_intact();
        if (solver_ && !solver_->figures().growth) {
            throw Error(Status::invalid_input, "A was not measured; factor it with measure_norm");
        }
    });
    double growth = 0;
    use(
        operation, [&](Solver<T>& solver) { growth = solver.figures().growth.value(); }, growth);
    return growth;
}

template <class T>
LogDeterminant LuState<T>::log_determinant() {
    Operation operation(staged_.context(), signature("the determinant"));
    operation.prepare([&] {
        require_square();
        if (summary_.precision == Precision::mixed) {
            throw Error(Status::invalid_input,
                        "mixed factors are too rough for a determinant; use native precision");
        }
    });
    LogDeterminant determinant;
    use(
        operation, [&](Solver<T>& solver) { determinant = solver.log_determinant().value(); },
        determinant);
    return determinant;
}

#define INSTANTIATE(T) template class LuState<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
