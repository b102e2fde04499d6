#pragma once

#include <memory>
#include <optional>

#include "api/driving.hpp"
#include "lusolve/lu.hpp"

namespace lusolve::detail {

/// Stages the caller's matrices for a Solver, and tells all ranks what has become of it.
template <class T>
class LuState {
public:
    /// Collective.
    static std::unique_ptr<LuState> factor(const MatrixState& A, const FactorOptions& options,
                                           bool in_place);
    static std::unique_ptr<LuState> adopt(const MatrixState& factors,
                                          const std::vector<Index>& pivots,
                                          const FactorOptions& options);
    static std::unique_ptr<LuState> load(const std::shared_ptr<ContextState>& context,
                                         const std::string& path, const FactorOptions& options);

    LuState(MatrixState staged, FactorOptions options)
        : staged_(std::move(staged)), options_(std::move(options)) {
        options_.progress = nullptr;  // it may end with the call that was given it
    }
    LuState(const LuState&) = delete;
    LuState& operator=(const LuState&) = delete;
    ~LuState();

    struct Summary {
        Index info = 0;
        double seconds = 0;
        Precision precision = Precision::native;
        int iterations = 0;
        bool has_plain_factors = false;
    };

    Index order() const { return staged_.rows(); }
    const Summary& summary() const { return summary_; }
    const std::vector<Index>& pivots() const { return pivots_; }
    const std::string& fallback() const { return fallback_; }

    // Collective.
    void refactor(const MatrixState& A);
    void save(const std::string& path);
    void copy_factors(const MatrixState& to);
    void solve(const MatrixState& B, Op op);
    std::vector<ErrorBounds> refine(const MatrixState& A, const MatrixState& X,
                                    const MatrixState& B, Op op);
    void invert(const MatrixState& X);
    double rcond(std::optional<double> one_norm);
    double pivot_growth();
    LogDeterminant log_determinant();

private:
    using Use = Operation::Use;

    /// For bodies on all ranks. Makes a solver for `staged_`, on the ranks that compute.
    void open(const FactorOptions& options, const MemoryBudget& budget, bool keeps_workspace);

    /// Collective. Factors what `operation` moves to `staged_`.
    void factor_staged(Operation& operation);

    /// Collective. Takes what `operation` moves to `staged_` for factors.
    void take_staged(Operation& operation, const FactorDetails& details);

    /// Collective. Runs `body(solver)` on the ranks that compute, in the prepared `operation`.
    template <class... Results>
    void use(Operation& operation, const std::function<void(Solver<T>&)>& body,
             Results&... results);

    /// Collective. The same, where `body` may make or replace the factors.
    template <class... Results>
    std::optional<Error> change(Operation& operation, const std::function<void(Solver<T>&)>& body,
                                Results&... results);

    /// Collective. After a fallback, gives a matrix that was factored in place its factors.
    void send_home();

    /// Once the factors are complete.
    void begin_use();

    /// Tells these factors from others in a call's signature.
    Signature signature(std::string_view call) const;

    bool is_home(const MatrixState& matrix) const;

    /// These throw unless the factors are as they were made, and a matrix that is `written` leaves
    /// them so; unless they are square too; and unless no pivot is zero either.
    void require_intact(const MatrixState* written = nullptr) const;
    void require_square(const MatrixState* written = nullptr) const;
    void require_solvable(const MatrixState* written = nullptr) const;

    MatrixState staged_;
    FactorOptions options_;

    /// The caller's matrix, if it was factored in place or adopted. The rules for it are the same
    /// whether `staged_` is that matrix or a copy.
    std::optional<MatrixState> home_;
    std::shared_ptr<const MatrixState::Watch> watch_;

    bool is_adopted_ = false;
    bool has_factors_ = false;
    Index serial_ = 0;
    std::optional<Solver<T>> solver_;  ///< On the ranks that compute.
    Buffer<std::byte> lists_;          ///< So that no lack of memory can follow a write to A.
    Summary summary_;
    std::vector<Index> pivots_;
    std::string fallback_;
};

}  // namespace lusolve::detail
