#include "api/lu_state.hpp"

#include "api/internals.hpp"
#include "api/layouts.hpp"
#include "api/pivot_lists.hpp"
#include "comm/gather.hpp"
#include "comm/staging.hpp"
#include "factor/lu.hpp"
#include "factor/survey.hpp"
#include "solve/condition.hpp"
#include "solve/determinant.hpp"
#include "solve/equilibrate.hpp"
#include "solve/inverse.hpp"
#include "solve/refine.hpp"
#include "solve/solve.hpp"

namespace lusolve::detail {
namespace {

using Use = Operation::Use;

/// Collective, for bodies on the computing ranks, which all get every rank's value.
template <class Value>
std::vector<std::vector<Value>> from_members(Engine& engine, Value mine) {
    return all_gather(engine.team(), engine.grid().members(), std::vector{mine});
}

/// Collective, for bodies on the computing ranks. How long the slowest takes from a common start.
double time_of(Engine& engine, const std::function<void()>& work) {
    from_members(engine, 0.0);
    const Stopwatch clock;
    work();
    return std::ranges::max(from_members(engine, clock.seconds())).front();
}

/// Collective, for bodies on the computing ranks. LAPACK's `info` for these factors.
template <class T>
Index first_zero_pivot(Engine& engine, const DeviceMatrix<T>& LU) {
    const Index none = std::min(LU.rows(), LU.cols());
    Index first = none;
    for_each_piece({0, none}, LU.layout().rows.block, [&](Range step) {
        const View<const T> block = LU.part(step, step);
        if (block.empty() || first != none) return;
        const std::vector<T> diagonal =
            download(engine, Lane::lead, View<const T>{block.data, 1, block.cols, block.ld + 1});
        const auto zero = std::ranges::find(diagonal, T{0});
        if (zero != diagonal.end()) first = step.begin + (zero - diagonal.begin());
    });
    first = std::ranges::min(from_members(engine, first)).front();
    return first == none ? 0 : first + 1;
}

}  // namespace

template <class T>
LuState<T>::LuState(const MatrixState& source, MatrixState staged)
    : staged_(std::move(staged)), LU_(staged_.on_device<T>()) {
    if (staged_.shares_storage_with(source)) lender_ = source;
}

template <class T>
std::unique_ptr<LuState<T>> LuState<T>::factor(const MatrixState& A, const FactorOptions& options,
                                               bool in_place) {
    Operation operation(A.context(), signature_for<T>("the factorization")
                                         .with("in_place", in_place)
                                         .with("precheck", options.precheck)
                                         .with("measure_norm", options.measure_norm)
                                         .with("equilibrate", options.equilibrate)
                                         .with("stop_at_zero_pivot", options.stop_at_zero_pivot)
                                         .with("the block size", options.block));
    Engine& engine = operation.engine();
    std::unique_ptr<LuState> state;
    std::optional<LuPlan<T>> plan;
    (in_place ? operation.writes("A", A) : operation.reads("A", A)).prepare([&] {
        const Layout layout = factoring_layout(A, options.block, in_place);
        state = std::make_unique<LuState>(
            A, operation.stage(A, layout, in_place ? Use::update : Use::consume, "the factors"));
        if (engine.computes()) plan.emplace(engine, layout);
    });

    Pivots& pivots = state->factors_.pivots;
    const auto eliminate = [&] {
        state->scan_and_scale(options);
        state->seconds_ = time_of(engine, [&] {
            pivots =
                plan.value().factor(state->LU_, {options.stop_at_zero_pivot, options.progress});
        });
        if (options.stop_at_zero_pivot) require_nonsingular(pivots);
    };
    try {
        operation.compute(eliminate, pivots.rows, pivots.info, state->seconds_, state->one_norm_);
    } catch (const Error& error) {
        if (error.status() != Status::singular || pivots.info == 0) throw;
        throw internals::ZeroPivot(error, pivots.info);
    }
    state->begin_use();
    return state;
}

template <class T>
void LuState<T>::scan_and_scale(const FactorOptions& options) {
    Engine& engine = staged_.context()->engine();
    if (options.precheck || (options.measure_norm && !options.equilibrate)) {
        const Survey found = survey(engine, LU_);
        if (options.precheck) (LU_.rows() == LU_.cols() ? precheck : require_finite)(found, "A");
        if (options.measure_norm) one_norm_ = found.one_norm();
    }
    if (!options.equilibrate) return;
    factors_.scaling = find_scaling(engine, LU_);
    scale(engine, factors_.scaling, LU_);
    if (options.measure_norm) one_norm_ = survey(engine, LU_).one_norm();
}

template <class T>
std::unique_ptr<LuState<T>> LuState<T>::adopt(const MatrixState& factors,
                                              const std::vector<Index>& pivots) {
    Operation operation(factors.context(), signature_for<T>("adopting factors"));
    Engine& engine = operation.engine();
    std::unique_ptr<LuState> state;
    operation.reads("the factors", factors).prepare([&] {
        const Layout layout = factoring_layout(factors, 0, true);
        state = std::make_unique<LuState>(
            factors, operation.stage(factors, layout, Use::read, "the factors"));
        state->factors_.pivots.rows =
            merge_pivots(engine.team(), pivots, factors.rows(), factors.cols());
    });
    Index& info = state->factors_.pivots.info;
    operation.compute([&] { info = first_zero_pivot(engine, state->LU_); }, info);
    state->begin_use();
    return state;
}

template <class T>
void LuState<T>::begin_use() {
    serial_ = ++staged_.context()->factorizations;
    if (lender_) watch_ = lender_->watch();
}

template <class T>
Signature LuState<T>::signature(std::string_view call) const {
    return signature_for<T>(call).with("the number of the factorization", serial_);
}

template <class T>
void LuState<T>::require_intact(const MatrixState* written) const {
    if (watch_ && watch_->written) {
        throw Error(Status::invalid_input,
                    "the matrix that held the factors has been overwritten; factor again");
    }
    if (written != nullptr && lender_ && written->overlaps(*lender_)) {
        throw Error(Status::invalid_input, "the result must not overlap the factors");
    }
}

template <class T>
void LuState<T>::require_square(const MatrixState* written) const {
    require_intact(written);
    check_system(LU_.layout(), LU_.layout());
}

template <class T>
void LuState<T>::require_solvable(const MatrixState* written) const {
    require_square(written);
    require_nonsingular(factors_.pivots);
}

template <class T>
void LuState<T>::copy_factors(const MatrixState& to) const {
    Operation operation(staged_.context(), signature("copying the factors"));
    const bool there_already = lender_ && lender_->is(to);
    operation.writes("the copy", to).prepare([&] {
        require_intact(there_already ? nullptr : &to);
        require_shape(to, "the copy", staged_.rows(), staged_.cols());
    });
    if (there_already) return;
    operation.run([&] { operation.context().redistributor().copy(staged_.spread(), to.spread()); });
}

template <class T>
void LuState<T>::solve(const MatrixState& B, Op op) const {
    Operation operation(staged_.context(),
                        signature("the solve").with("op", static_cast<char>(op)));
    std::optional<MatrixState> staged;
    operation.writes("B", B).prepare([&] {
        check_op(op);
        require_solvable(&B);
        require_shape(B, "B", order(), B.cols());
        staged = operation.stage(B, solving_layout(LU_.layout(), B), Use::update, "B");
    });
    operation.compute([&] {
        DeviceMatrix<T> X = staged.value().on_device<T>();
        lusolve::solve(operation.engine(), factors_, X, op);
    });
}

template <class T>
std::vector<ErrorBounds> LuState<T>::refine(const MatrixState& A, const MatrixState& X,
                                            const MatrixState& B, Op op) const {
    Operation operation(staged_.context(),
                        signature("the refinement").with("op", static_cast<char>(op)));
    std::optional<MatrixState> a;
    std::optional<MatrixState> x;
    std::optional<MatrixState> b;
    operation.reads("A", A).writes("X", X).reads("B", B).prepare([&] {
        check_op(op);
        require_solvable(&X);
        if (lender_ && A.overlaps(*lender_)) {
            throw Error(Status::invalid_input,
                        "A holds the factors, but refinement needs the original");
        }
        require_shape(A, "A", order(), order());
        require_shape(X, "X", order(), X.cols());
        require_shape(B, "B", order(), X.cols());
        a = operation.stage(A, LU_.layout(), Use::read, "A");
        x = operation.stage(X, solving_layout(LU_.layout(), X), Use::update, "X");
        b = operation.stage(B, x->layout(), Use::read, "B");
    });
    std::vector<ErrorBounds> bounds;
    const auto improve = [&] {
        DeviceMatrix<T> solution = x.value().on_device<T>();
        bounds = lusolve::refine(operation.engine(), a.value().on_device<T>(), factors_,
                                 b.value().on_device<T>(), solution, op);
    };
    operation.compute(improve, bounds);
    return bounds;
}

template <class T>
void LuState<T>::invert(const MatrixState& X) const {
    Operation operation(staged_.context(), signature("the inverse"));
    std::optional<MatrixState> staged;
    operation.writes("the inverse", X).prepare([&] {
        require_solvable();
        require_shape(X, "the inverse", order(), order());
        staged = lender_ && X.may_overlap(*lender_)
                     ? operation.stage_copy(X, LU_.layout(), Use::write, "the inverse")
                     : operation.stage(X, LU_.layout(), Use::write, "the inverse");
    });
    operation.compute([&] {
        DeviceMatrix<T> inverse = staged.value().on_device<T>();
        lusolve::invert(operation.engine(), factors_, inverse);
    });
}

template <class T>
double LuState<T>::rcond(std::optional<double> one_norm) const {
    Operation operation(
        staged_.context(),
        signature("the condition estimate")
            .with("the norm", one_norm ? fmt::format("{}", *one_norm) : "not known"));
    operation.prepare([&] {
        require_square();
        if (!one_norm) {
            throw Error(Status::invalid_input,
                        "A's norm was not measured; pass it to rcond, or set measure_norm");
        }
        if (*one_norm < 0) throw failure(Status::invalid_input, "a norm cannot be {}", *one_norm);
    });
    double estimate = 0;
    operation.compute(
        [&] { estimate = reciprocal_condition(operation.engine(), factors_, one_norm.value()); },
        estimate);
    return estimate;
}

template <class T>
LogDeterminant LuState<T>::log_determinant() const {
    Operation operation(staged_.context(), signature("the determinant"));
    operation.prepare([&] { require_square(); });
    LogDeterminant determinant;
    operation.compute([&] { determinant = lusolve::log_determinant(operation.engine(), factors_); },
                      determinant);
    return determinant;
}

#define INSTANTIATE(T) template class LuState<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::detail
