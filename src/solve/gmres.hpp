#pragma once

#include "comm/collectives.hpp"
#include "comm/replicate.hpp"
#include "solve/equilibrate.hpp"
#include "solve/hessenberg.hpp"
#include "solve/preconditioner.hpp"

namespace lusolve {

/// Cycles of flexible GMRES, one for each column of a block of residuals, side by side. The vectors
/// stay on the devices, and every rank solves the small problems. For bodies; all is collective.
template <class T>
class Gmres {
public:
    static constexpr Index longest_cycle = 20;

    Gmres(Engine& engine, BlockMap<T> negated_product, BlockMap<T> precondition,
          const Layout& vectors)
        : engine_(engine),
          negated_product_(std::move(negated_product)),
          precondition_(std::move(precondition)),
          layout_(vectors),
          width_(vectors.cols.local_size()),
          memory_(engine.memory().allocate<T>(
              packed_size(vectors.rows.local_size(), (2 * longest_cycle + 1) * width_),
              "refinement")),
          numbers_(engine.memory().allocate<T>(longest_cycle * width_, "refinement")) {}

    /// Begins a cycle for each column of R that has a size, which is that of its largest entry.
    void start(View<const T> R, const std::vector<double>& sizes) {
        steps_ = 0;
        lead().copy(R, basis({0, 1}));
        is_running_.clear();
        for (const double size : sizes) is_running_.push_back(size > 0);
        divide_newest(sizes);  // or its squares might be out of range
        const std::vector<double> norms = normalize_newest();
        cycles_.clear();
        for (std::size_t j = 0; j < sizes.size(); ++j) cycles_.emplace_back(sizes[j] * norms[j]);
    }

    bool is_running(Index j) const { return is_running_[j]; }
    bool can_advance() const {
        return steps_ < longest_cycle && std::ranges::count(is_running_, true) > 0;
    }
    const Hessenberg<T>& cycle(Index j) const { return cycles_[j]; }
    void stop(Index j) { is_running_[j] = false; }

    /// Takes one step of the cycles that are running.
    void advance() {
        const View<T> Z = directions({steps_, steps_ + 1});
        precondition_(newest(), Z);
        ++steps_;
        negated_product_(Z, newest());

        // Gram-Schmidt twice, since a good preconditioner leaves little but cancellation.
        const Dense<T> first = project_newest();
        const Dense<T> second = project_newest();
        const std::vector<double> norms = normalize_newest();
        for (Index j = 0; j < first.cols; ++j) {
            if (!is_running(j)) continue;
            std::vector<T> column(steps_ + 1, norms[j]);
            std::ranges::transform(first.column(j), second.column(j), column.begin(), std::plus{});
            cycles_[j].extend(std::move(column));
        }
    }

    /// Corrects Y, of which R was the residual. The cycles ran with -S, so this subtracts.
    void correct(View<T> Y) {
        Dense<T> weights(steps_, layout_.cols.size);
        for (Index j = 0; j < weights.cols; ++j) {
            std::ranges::copy(cycles_[j].solution(), weights.column(j).begin());
        }
        subtract_combinations(directions({0, steps_}), weights, Y);
    }

private:
    Queue& lead() { return engine_.queue(Lane::lead); }

    /// A block of vectors for each of those steps.
    View<T> basis(Range steps) const {
        return packed_view(memory_.get(), layout_.rows.local_size(), steps.end * width_)
            .column_range({steps.begin * width_, steps.end * width_});
    }
    View<T> directions(Range steps) const {
        return basis({steps.begin + longest_cycle + 1, steps.end + longest_cycle + 1});
    }
    View<T> newest() const { return basis({steps_, steps_ + 1}); }

    /// Takes the rest of the basis out of the newest vectors, and returns how much of each.
    Dense<T> project_newest() {
        Dense<T> found = overlaps_with_newest({0, steps_});
        subtract_combinations(basis({0, steps_}), found, newest());
        return found;
    }

    /// Returns the norms that they had.
    std::vector<double> normalize_newest() {
        const Dense<T> squares = overlaps_with_newest({steps_, steps_ + 1});
        std::vector<double> norms(squares.cols);
        for (Index j = 0; j < squares.cols; ++j) norms[j] = std::sqrt(std::real(squares(0, j)));
        divide_newest(norms);
        return norms;
    }

    /// Those of the cycles that have stopped become zero.
    void divide_newest(std::vector<double> divisors) {
        for (Index j = 0; j < std::ssize(divisors); ++j) {
            divisors[j] = is_running(j) && divisors[j] > 0 ? 1 / divisors[j] : 0;
        }
        DeviceMatrix<T> V(layout_, newest());
        scale(engine_, {.columns = std::move(divisors)}, V);
    }

    Dense<T> overlaps_with_newest(Range steps) {
        const Index count = steps.size();
        const Axis& rows = layout_.rows;
        DeviceMatrix<T> parts({{count * rows.procs, count, rows.procs, 0, rows.me}, layout_.cols},
                              dense_view(numbers_.get(), count, width_));
        engine_.kernels<T>().overlaps(lead(), basis(steps), newest(), parts.local());
        const Dense<T> all = replicate(engine_, parts, {0, parts.cols()});
        Dense<T> sums(count, all.cols);
        for (Index j = 0; j < all.cols; ++j) {
            for (Index i = 0; i < all.rows; ++i) sums(i % count, j) += all(i, j);
        }
        return sums;
    }

    void subtract_combinations(View<const T> blocks, const Dense<T>& weights, View<T> W) {
        DeviceMatrix<T> own({{weights.rows, weights.rows}, layout_.cols},
                            dense_view(numbers_.get(), weights.rows, width_));
        assign(engine_, weights, own);
        engine_.kernels<T>().subtract_combinations(lead(), blocks, own.local(), W);
    }

    Engine& engine_;
    BlockMap<T> negated_product_;
    BlockMap<T> precondition_;
    Layout layout_;
    Index width_;        ///< Local columns in a block.
    Buffer<T> memory_;   ///< The basis, and then the preconditioned directions.
    Buffer<T> numbers_;  ///< Overlaps or weights.
    Index steps_ = 0;
    std::vector<Hessenberg<T>> cycles_;
    std::vector<bool> is_running_;
};

}  // namespace lusolve
