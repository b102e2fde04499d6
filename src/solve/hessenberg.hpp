#pragma once

#include <cmath>
#include <vector>

#include "grid/index.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// The least-squares problem of one cycle of GMRES: the y that minimizes |size e1 - H y|.
template <class T>
class Hessenberg {
public:
    explicit Hessenberg(double size) : size_(size) {}

    /// Appends a column to H, one entry longer than the last. The first has two.
    void extend(std::vector<T> column) {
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

    Index steps() const { return std::ssize(triangle_); }

    /// The minimum over `size`, for the first `step` columns.
    double reduction(Index step) const { return reductions_.at(step); }

    std::vector<T> solution() const {
        std::vector<T> y(rotated_.begin(), rotated_.end() - 1);
        for (Index k = steps() - 1; k >= 0; --k) {
            y[k] /= triangle_[k][k];
            for (Index i = 0; i < k; ++i) y[i] -= triangle_[k][i] * y[k];
            y[k] *= size_;
        }
        return y;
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

    double size_;
    std::vector<std::vector<T>> triangle_;  ///< H, rotated, by column.
    std::vector<Rotation> rotations_;
    std::vector<T> rotated_{T{1}};  ///< The first unit vector, rotated likewise.
    std::vector<double> reductions_{1};
};

}  // namespace lusolve
