#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "grid/index.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// One cycle of flexible GMRES for A x = r, in host memory. The caller applies the preconditioner
/// and A, and so can advance many cycles with one product.
template <class T>
class Gmres {
public:
    /// r is finite and not zero.
    explicit Gmres(std::span<const T> r) : basis_{{r.begin(), r.end()}} {
        size_ = normalize(basis_.front());
    }

    /// What to apply the preconditioner to next.
    std::span<const T> direction() const { return basis_.back(); }

    /// `z` is the preconditioned direction, and `w` is A z.
    void extend(std::span<const T> z, std::span<const T> w) {
        std::vector<T> next(w.begin(), w.end());
        std::vector<T> column;
        for (const std::vector<T>& v : basis_) {
            const T overlap =
                std::transform_reduce(v.begin(), v.end(), next.begin(), T{}, std::plus{},
                                      [](T a, T b) { return conjugate(a) * b; });
            for (std::size_t i = 0; i < v.size(); ++i) next[i] -= overlap * v[i];
            column.push_back(overlap);
        }
        column.push_back(normalize(next));
        basis_.push_back(std::move(next));
        steps_.emplace_back(z.begin(), z.end());
        triangulate(std::move(column));
    }

    Index steps() const { return std::ssize(steps_); }

    /// |r - A x| / |r| after `step` steps.
    double reduction(Index step) const { return reductions_.at(step); }

    void add_solution_to(std::span<T> x) const {
        std::vector<T> weights(rotated_.begin(), rotated_.end() - 1);
        for (Index k = steps() - 1; k >= 0; --k) {
            weights[k] /= triangle_[k][k];
            for (Index i = 0; i < k; ++i) weights[i] -= triangle_[k][i] * weights[k];
            const T weight = size_ * weights[k];
            for (std::size_t i = 0; i < x.size(); ++i) x[i] += weight * steps_[k][i];
        }
    }

private:
    /// A Givens rotation that turns (a, b) into (length, 0).
    struct Rotation {
        T cosine;
        T sine;

        void apply(T& a, T& b) const {
            const T first = conjugate(cosine) * a + conjugate(sine) * b;
            b = cosine * b - sine * a;
            a = first;
        }
    };

    /// Returns the norm that v had. Its squares may be out of range.
    static double normalize(std::vector<T>& v) {
        const auto larger = [](double a, double b) { return std::max(a, b); };
        const double largest = std::transform_reduce(v.begin(), v.end(), 0.0, larger, [&](T x) {
            return larger(std::abs(std::real(x)), std::abs(std::imag(x)));
        });
        if (largest == 0) return 0;
        const double squares = std::transform_reduce(v.begin(), v.end(), 0.0, std::plus{},
                                                     [&](T x) { return std::norm(x / largest); });
        const double norm = largest * std::sqrt(squares);
        for (T& x : v) x /= norm;
        return norm;
    }

    void triangulate(std::vector<T> column) {
        const std::size_t k = triangle_.size();
        for (std::size_t i = 0; i < k; ++i) rotations_[i].apply(column[i], column[i + 1]);
        const double length = std::hypot(std::abs(column[k]), std::abs(column[k + 1]));
        const Rotation rotation{column[k] / length, column[k + 1] / length};
        rotation.apply(column[k], column[k + 1]);
        rotated_.emplace_back();
        rotation.apply(rotated_[k], rotated_[k + 1]);
        rotations_.push_back(rotation);
        triangle_.push_back(std::move(column));
        reductions_.push_back(std::abs(rotated_.back()));
    }

    std::vector<std::vector<T>> basis_;
    std::vector<std::vector<T>> steps_;
    std::vector<std::vector<T>> triangle_;  ///< The rotated Hessenberg matrix, by column.
    std::vector<Rotation> rotations_;
    std::vector<T> rotated_{T{1}};  ///< The first unit vector, rotated likewise.
    std::vector<double> reductions_{1};
    double size_ = 0;
};

}  // namespace lusolve
