#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "api/operation.hpp"
#include "grid/factor_details.hpp"
#include "lusolve/lu.hpp"
#include "solve/mixed.hpp"

namespace lusolve::detail {

/// Holds the factors, and is the one place that hands them to an algorithm.
template <class T>
class LuState {
public:
    /// Collective.
    static std::unique_ptr<LuState> factor(const MatrixState& A, const FactorOptions& options,
                                           bool in_place);
    static std::unique_ptr<LuState> adopt(const MatrixState& factors, const FactorDetails& details);

    /// `staged` stands for `source`.
    LuState(const MatrixState& source, MatrixState staged);
    LuState(const LuState&) = delete;
    LuState& operator=(const LuState&) = delete;
    ~LuState() = default;

    const Pivots& pivots() const { return factors_.pivots; }
    double seconds() const { return seconds_; }
    std::optional<double> one_norm() const { return one_norm_; }
    Precision precision() const { return precision_; }
    const std::string& fallback() const { return fallback_; }
    int iterations() const { return iterations_; }
    FactorDetails details() const;

    /// Collective.
    void copy_factors(const MatrixState& to);

    // Collective, and defined in lu_uses.cpp.
    void solve(const MatrixState& B, Op op);
    std::vector<ErrorBounds> refine(const MatrixState& A, const MatrixState& X,
                                    const MatrixState& B, Op op);
    void invert(const MatrixState& X);
    double rcond(std::optional<double> one_norm) const;
    double pivot_growth() const;
    LogDeterminant log_determinant() const;

private:
    using Use = Operation::Use;

    static constexpr bool is_double = !std::is_same_v<T, Single<T>>;

    /// Whether the matrix still holds A, and solves refine from the factors of a copy.
    bool refines() const { return is_double && precision_ == Precision::mixed; }

    /// In a form that can be told to the ranks that do not compute.
    static std::vector<char> letters_of(const Fallback& reason) {
        return reason ? std::vector(reason->begin(), reason->end()) : std::vector<char>{};
    }

    void choose_method();

    /// Collective. Each runs the prepared `operation`.
    void eliminate(Operation& operation, std::optional<LuPlan<T>>& plan);
    void factor_copy(Operation& operation);

    /// Collective. Runs `solver` on what stands for B, with `results` as in `Operation::compute`.
    template <class Solver, class... Results>
    void with_right_hand_sides(const MatrixState& B, Op op, const Solver& solver,
                               Results&... results);

    /// Collective. Returns whether it has solved.
    bool refine_into(const MatrixState& B, Op op);

    /// Collective. Turns to native factors, if `refines`.
    void fall_back(std::string reason);

    /// For bodies on the computing ranks.
    void scan_and_scale();
    void note_sizes(const Survey& found, bool is_scaled);

    /// Once the factors are complete.
    void begin_use();

    /// Tells these factors from others in a call's signature.
    Signature signature(std::string_view call) const;

    /// These throw unless the factors are as they were made, and a matrix that is `written` leaves
    /// them so; unless they are square too; and unless no pivot is zero either.
    void require_intact(const MatrixState* written = nullptr) const;
    void require_square(const MatrixState* written = nullptr) const;
    void require_solvable(const MatrixState* written = nullptr) const;

    Index order() const { return staged_.rows(); }

    MatrixState staged_;
    std::optional<MatrixState> lender_;  ///< The caller's matrix, if the factors are in it.
    std::optional<MatrixState> home_;  ///< The caller's matrix, if a fallback owes it the factors.
    std::shared_ptr<const MatrixState::Watch> watch_;
    Index serial_ = 0;
    DeviceMatrix<T> LU_;
    Factors<T> factors_{LU_};  ///< Ranks that do not compute have only the pivots.
    std::optional<double> one_norm_;
    std::optional<double> largest_entry_;  ///< Of the matrix as it was factored.
    double seconds_ = 0;

    FactorOptions options_;
    Precision precision_ = Precision::native;
    std::conditional_t<is_double, std::optional<MixedLu<T>>, std::monostate> mixed_;
    std::string fallback_;
    int iterations_ = 0;
    bool is_ruined_ = false;  ///< By a fallback that failed part of the way.
};

}  // namespace lusolve::detail
