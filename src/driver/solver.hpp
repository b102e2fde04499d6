#pragma once

#include <memory>
#include <optional>
#include <string>

#include "driver/checked_solve.hpp"
#include "driver/memory_budget.hpp"
#include "driver/memory_plan.hpp"
#include "factor/lu.hpp"
#include "grid/factor_details.hpp"

namespace lusolve {

/// What a solver may do with A's memory.
enum class Custody : std::uint8_t {
    keep,       ///< Only read it.
    spare,      ///< Overwrite it if there is no room for the factors beside it.
    overwrite,  ///< Put native factors in it. Their solves then have no A to check with.
};

/// How a caller uses a solver, and what it calls things in messages.
struct Caller {
    std::string name = "A";
    std::string_view allowance = "set allow_ill_conditioned";
    std::string_view give_a = "use the solve that takes A";

    /// The largest error that is no failure.
    double tolerance = three_digits;

    /// Why factors that need A beside them will not do. Empty if they will.
    std::string_view needs_factors{};

    bool to_last_digit = false;  ///< Whether to refine beyond the promise.

    bool keeps_workspace = false;  ///< For `restart`. Only with native precision.
};

/// A matrix to check solutions against, with its norms.
template <class T>
struct Reference {
    Original<T> A;
    double infinity_norm;
    double one_norm;

    double norm(Op op) const { return op == Op::none ? infinity_norm : one_norm; }
};

/// What a solver has done so far.
struct History {
    std::optional<Index> info;  ///< Of the last elimination.
    UpdateMethod update;        ///< Of the last one that was planned.
    std::string fallback;       ///< Why mixed precision was given up.
    int iterations = 0;         ///< Of the last solve that tried mixed factors.
    double factor_seconds = 0;  ///< All eliminations; for mixed precision, with their preparation.
    double solve_seconds = 0;   ///< All solves and inversions, without checks and fallbacks.
    double condition_seconds = 0;  ///< All estimates of rcond.
    double lock_seconds = 0;       ///< Taking and locking host memory for the factors.
};

/// The one policy of a solve: scale, factor, fall back, check, refine and judge. The program, the
/// library and the benchmark all go through it. All is collective over the ranks that compute.
///
/// It throws `singular` on all of them alike. A solution that it refuses comes back with its
/// findings, for the caller to `require`.
template <class T>
class Solver {
public:
    /// Chooses the first method and allocates all that it needs, before A need have its entries.
    /// A's memory outlives this. `read_again` gives A where it is overwritten.
    Solver(Engine& engine, const DeviceMatrix<T>& A, Custody custody, FactorOptions options,
           Caller caller, MemoryBudget budget, Original<T>::Reader read_again = {});

    /// Takes factors from elsewhere, whose memory outlives this.
    Solver(Engine& engine, const DeviceMatrix<T>& LU, const FactorDetails& details,
           FactorOptions options, Caller caller, MemoryBudget budget);

    Solver(const Solver&) = delete;
    Solver& operator=(const Solver&) = delete;
    ~Solver() = default;

    /// Of A, before it is factored. It is made once.
    const Survey& survey();

    void factor();

    /// Local. Forgets A and its factors, for a caller who keeps the workspace to factor another.
    void restart();

    /// Writes the checked solution of op(A) X = B. `other` is an A that the factors were not seen
    /// to come from. Where there is no A, B may be X.
    [[nodiscard]] Findings solve(const DeviceMatrix<T>& B, DeviceMatrix<T>& X, Op op,
                                 const Reference<T>* other = nullptr);

    /// The same, in place.
    [[nodiscard]] Findings solve(DeviceMatrix<T>& B, Op op);

    /// Its first step alone (GETRS), which checks nothing.
    void substitute(DeviceMatrix<T>& B, Op op);

    /// Improves the caller's X as far as it can, and refuses nothing.
    std::vector<ErrorBounds> refine(const DeviceMatrix<T>& A, const DeviceMatrix<T>& B,
                                    DeviceMatrix<T>& X, Op op);

    /// Writes the checked inverse.
    [[nodiscard]] Findings invert(DeviceMatrix<T>& X, const Reference<T>* other = nullptr);

    /// Of A, or of the equilibrated A if that was asked for. It needs the 1-norm, given or noted.
    double rcond(std::optional<double> one_norm = {});

    /// Of the matrix that was factored.
    double scaled_rcond();

    /// Nothing for mixed factors, which are too rough.
    std::optional<LogDeterminant> log_determinant();

    /// Turns to native factors, and then makes them those of P A = L U if they can be.
    void unscale(std::string_view reason_to_fall_back);

    // The rest is local.

    /// Whether the factors are those of P A = L U, or `unscale` would make them so at once.
    bool has_plain_factors() const;

    /// Of factors that work without A.
    const DeviceMatrix<T>& factors() const { return method().factors()->LU; }
    FactorDetails details() const;

    const Pivots& pivots() const { return method().pivots(); }
    Precision precision() const { return method().precision(); }
    const FactorFigures& figures() const { return method().figures; }
    const Scaling& scaling() const { return method().scaling(); }
    bool is_scaled() const { return !scaling().empty(); }
    bool is_shuffled() const { return is_shuffled_; }
    bool is_streamed() const { return method().factors() && factors().is_streamed(); }
    const History& history() const { return history_; }

    /// All that native `factor` and `unscale` allocate: lists with a value for each row or column.
    Index bytes_for_lists() const;

    /// Whether A stays in memory beside the factors.
    bool keeps_a() const { return keeps_a_; }

    /// Null once A is overwritten and cannot be read again, and before it is surveyed.
    const Reference<T>* reference() const { return reference_ ? &*reference_ : nullptr; }

    /// False after a failure in the middle of a fallback or of `unscale`, which leaves no factors.
    bool is_whole() const { return is_whole_; }
    void require_whole() const;

    /// After a failure, some ranks may have an estimate that others were still finding.
    void forget_estimates();

    /// These may change between solves.
    FactorOptions options;
    Caller caller;

private:
    Factorization<T>& method() const;
    Conditioning<T>& conditioning();

    bool needs_survey() const;
    template <class F, class Fit>
    UpdateMethod choose_update(Precision precision, double to_come, const Fit& fit);
    template <class F>
    LuMethod lu_method(Precision precision, double to_come);
    UpdateMethod solve_method(const Layout& B, Op op);
    Fallback open_mixed();
    void open_direct(Precision precision);
    void open_streamed();
    Fallback attempt();
    bool may_shuffle() const;
    void begin_use();
    void factor_natively();
    void fall_back(std::string reason);
    bool can_fall_back() const;

    Findings check(const DeviceMatrix<T>* B, DeviceMatrix<T>& X, Op op, const Reference<T>* other);
    Findings estimate(const DeviceMatrix<T>& X, Op op, double enough);
    Findings judged(Findings findings, bool is_foreign);

    Engine& engine_;
    DeviceMatrix<T> A_;
    Custody custody_ = Custody::overwrite;
    MemoryBudget budget_;
    MemoryPlan plan_;
    Original<T>::Reader read_again_;

    std::optional<Survey> survey_;
    std::optional<Reference<T>> reference_;
    double survey_seconds_ = 0;
    bool keeps_a_ = false;
    bool is_shuffled_ = false;
    bool is_whole_ = false;
    std::unique_ptr<Factorization<T>> factorization_;
    std::optional<Conditioning<T>> conditioning_;  ///< Once the factors are complete.
    History history_;
};

}  // namespace lusolve
