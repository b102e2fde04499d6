#pragma once

#include <memory>
#include <optional>

#include "api/operation.hpp"
#include "lusolve/lu.hpp"
#include "solve/factors.hpp"

namespace lusolve::detail {

/// Holds the factors, and is the one place that hands them to an algorithm.
template <class T>
class LuState {
public:
    /// Collective.
    static std::unique_ptr<LuState> factor(const MatrixState& A, const FactorOptions& options,
                                           bool in_place);
    static std::unique_ptr<LuState> adopt(const MatrixState& factors,
                                          const std::vector<Index>& pivots);

    /// `staged` stands for `source`.
    LuState(const MatrixState& source, MatrixState staged);
    LuState(const LuState&) = delete;
    LuState& operator=(const LuState&) = delete;
    ~LuState() = default;

    const Pivots& pivots() const { return factors_.pivots; }
    double seconds() const { return seconds_; }
    std::optional<double> one_norm() const { return one_norm_; }

    // Collective.
    void copy_factors(const MatrixState& to) const;
    void solve(const MatrixState& B, Op op) const;
    std::vector<ErrorBounds> refine(const MatrixState& A, const MatrixState& X,
                                    const MatrixState& B, Op op) const;
    void invert(const MatrixState& X) const;
    double rcond(std::optional<double> one_norm) const;
    LogDeterminant log_determinant() const;

private:
    /// For bodies on the computing ranks.
    void scan_and_scale(const FactorOptions& options);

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
    std::shared_ptr<const MatrixState::Watch> watch_;
    Index serial_ = 0;
    DeviceMatrix<T> LU_;
    Factors<T> factors_{LU_};  ///< Ranks that do not compute have only the pivots.
    std::optional<double> one_norm_;
    double seconds_ = 0;
};

}  // namespace lusolve::detail
