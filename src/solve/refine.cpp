#include "solve/refine.hpp"

#include "comm/replicate.hpp"
#include "solve/multiply.hpp"
#include "solve/norm_estimate.hpp"
#include "solve/solve.hpp"

namespace lusolve {
namespace {

constexpr int most_steps = 5;

/// Columns that are refined together. Every rank holds several copies of them.
constexpr Index batch = 32;

template <class T>
Dense<T> magnitudes(Dense<T> X, Real<T> sign) {
    for (T& x : X.entries) x = sign * std::abs(x);
    return X;
}

/// Refines one batch.
template <class T>
class Refinement {
public:
    Refinement(Engine& engine, const DeviceMatrix<T>& A, const Factors<T>& factors, Op op,
               Dense<T> B, Dense<T> X)
        : engine_(engine),
          A_(A),
          factors_(factors),
          op_(op),
          B_(std::move(B)),
          X_(std::move(X)),
          bounds_(X_.cols) {
        while (correct(measure())) {
        }
        bound_forward_errors();
    }

    const Dense<T>& solution() const { return X_; }
    const std::vector<ErrorBounds>& bounds() const { return bounds_; }

private:
    /// Updates the residual and the backward errors. Returns the columns that are still worth a
    /// step: those above epsilon, whose last step at least halved the error.
    std::vector<Index> measure() {
        residual_ = minus_product(engine_, B_, A_, X_, {op_});
        scale_ = minus_product(engine_, magnitudes(B_, 1), A_, magnitudes(X_, -1),
                               {.op = op_, .magnitudes = true});
        std::vector<Index> promising;
        for (Index j = 0; j < X_.cols; ++j) {
            double error = 0;
            for (Index i = 0; i < X_.rows; ++i) {
                if (residual_(i, j) == T{}) continue;
                const double ratio = std::abs(residual_(i, j)) / std::abs(scale_(i, j));
                error = std::isnan(ratio) ? infinity : std::max(error, ratio);
            }
            ErrorBounds& bounds = bounds_[j];
            const bool is_falling = bounds.steps == 0 || 2 * error <= bounds.backward;
            if (error > unit_roundoff<T> && error < infinity && is_falling &&
                bounds.steps < most_steps) {
                promising.push_back(j);
            }
            bounds.backward = error;
        }
        return promising;
    }

    bool correct(const std::vector<Index>& columns) {
        if (columns.empty()) return false;
        const Dense<T> corrections = solved(engine_, factors_, residual_, op_);
        for (const Index j : columns) {
            for (Index i = 0; i < X_.rows; ++i) X_(i, j) += corrections(i, j);
            ++bounds_[j].steps;
        }
        return true;
    }

    /// The error is at most |inverse(op(A))| w, where w is the residual and its own rounding error.
    /// That is the 1-norm of diag(w) inverse(op(A))', and conjugation changes no norm.
    void bound_forward_errors() {
        const auto rounding = Real<T>(double(X_.rows + 1) * unit_roundoff<T>);
        const auto weighted = [&](Dense<T> V) {
            for (Index j = 0; j < V.cols; ++j) {
                const Index own = j % X_.cols;
                for (Index i = 0; i < V.rows; ++i) {
                    V(i, j) *= std::abs(residual_(i, own)) + rounding * std::abs(scale_(i, own));
                }
            }
            return V;
        };
        const Op same = op_ == Op::none ? Op::none : Op::adjoint;
        const Op flipped = op_ == Op::none ? Op::adjoint : Op::none;
        const auto norms = estimate_one_norms<T>(X_.rows, X_.cols, [&](const Dense<T>& V, Op op) {
            return op == Op::none ? weighted(solved(engine_, factors_, V, flipped))
                                  : solved(engine_, factors_, weighted(V), same);
        });
        for (Index j = 0; j < X_.cols; ++j) {
            const double size = std::abs(X_(largest_at<T>(X_.column(j)), j));
            const double bound = size > 0 ? norms[j] / size : norms[j];
            bounds_[j].forward = std::isnan(bound) ? infinity : bound;
        }
    }

    static constexpr double infinity = std::numeric_limits<double>::infinity();

    Engine& engine_;
    const DeviceMatrix<T>& A_;
    const Factors<T>& factors_;
    Op op_;
    Dense<T> B_;
    Dense<T> X_;
    Dense<T> residual_{0, 0};
    Dense<T> scale_{0, 0};  ///< |op(A)| |X| + |B|
    std::vector<ErrorBounds> bounds_;
};

}  // namespace

template <class T>
std::vector<ErrorBounds> refine(Engine& engine, const DeviceMatrix<T>& A, const Factors<T>& factors,
                                const DeviceMatrix<T>& B, DeviceMatrix<T>& X, Op op) {
    const auto signature = signature_for<T>("the refinement")
                               .with("A", A.layout())
                               .with("X", X.layout())
                               .with("the transposition", static_cast<char>(op));
    return engine.call(signature, [&] {
        check_system(A.layout(), X.layout());
        if (A.layout() != factors.LU.layout() || B.layout() != X.layout()) {
            throw failure(Status::invalid_input,
                          "A must be laid out like its factors, and B like X");
        }
        require_nonsingular(factors.pivots);
        std::vector<ErrorBounds> bounds(X.cols());
        for_each_piece({0, X.rows() > 0 ? X.cols() : 0}, batch, [&](Range columns) {
            Dense<T> wanted = replicate(engine, B, columns);
            const Refinement<T> refined(engine, A, factors, op, std::move(wanted),
                                        replicate(engine, X, columns));
            assign(engine, refined.solution(), X, columns.begin);
            std::ranges::copy(refined.bounds(), bounds.begin() + columns.begin);
        });
        return bounds;
    });
}

#define INSTANTIATE(T)                                                                           \
    template std::vector<ErrorBounds> refine(Engine&, const DeviceMatrix<T>&, const Factors<T>&, \
                                             const DeviceMatrix<T>&, DeviceMatrix<T>&, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
