#pragma once

#include <algorithm>
#include <numbers>

#include "comm/staging.hpp"
#include "grid/dense.hpp"

namespace lusolve {

/// Decides, block by block, where C - A B may be emulated (`Guard`). For bodies.
///
/// The guard asks for the cosine between the magnitudes of a row and of a column. Their angle is at
/// most the sum of their angles to a line of ones, which their sums and norms give. That settles
/// most blocks of a dense matrix; only the others take a product of magnitudes.
template <class T>
class Guardian {
public:
    using Verdict = Guard::Verdict;

    Guardian(Engine& engine, Index rows, Index columns, Index depth)
        : engine_(engine),
          block_rows_(engine.device().tuning().pieces.guarded_rows),
          of_a_(allocate(rows, depth)),
          of_b_(allocate(columns, depth)),
          verdicts_(engine.memory().allocate<Verdict>(
              ceil_div(rows, block_rows_) *
                  ceil_div(columns, engine.device().tuning().pieces.columns),
              "the guard")) {}

    static double bytes(Index rows, Index columns, Index depth) {
        return double(Encoded::bytes<T>(Code::magnitudes, rows, depth) +
                      Encoded::bytes<T>(Code::magnitudes, columns, depth));
    }

    /// Waits for the `lines` of A, which serves until the next call.
    void prepare(Lane lane, Lines<T> A, const Line* lines) {
        A_ = A;
        a_ = {Code::magnitudes, of_a_.get(), lines, A.count(), A.depth()};
        has_a_ = false;
        angles_of_a_ = widest_angles(lane, a_, block_rows_);
    }

    /// Waits for the verdicts, none of which is open.
    Dense<Verdict> judge(Lane lane, Lines<T> B, const Line* lines, View<const T> C,
                         Index block_columns) {
        const Encoded b{Code::magnitudes, of_b_.get(), lines, B.count(), B.depth()};
        const std::vector<double> angles_of_b = widest_angles(lane, b, block_columns);
        Dense<Verdict> verdicts(std::ssize(angles_of_a_), std::ssize(angles_of_b));
        for (Index j = 0; j < verdicts.cols; ++j) {
            for (Index i = 0; i < verdicts.rows; ++i) {
                verdicts(i, j) = verdict_for(angles_of_a_[i] + angles_of_b[j]);
            }
        }
        if (std::ranges::count(verdicts.entries, Verdict::open) == 0) return verdicts;

        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(lane);
        const View<Verdict> on_device = dense_view(verdicts_.get(), verdicts.rows, verdicts.cols);
        upload(engine_, lane, verdicts.view(), on_device);
        if (!std::exchange(has_a_, true)) kernels.encode(queue, A_, a_);
        kernels.encode(queue, B, b);
        kernels.judge(queue, a_, b, C, {on_device, block_rows_, block_columns});
        verdicts.entries = download(engine_, lane, on_device);
        std::ranges::replace(verdicts.entries, Verdict::open, Verdict::emulated);
        return verdicts;
    }

private:
    static constexpr double hopeless = std::numeric_limits<double>::infinity();

    Buffer<std::byte> allocate(Index count, Index depth) {
        return engine_.memory().allocate<std::byte>(
            Encoded::bytes<T>(Code::magnitudes, count, depth), "the guard");
    }

    static Verdict verdict_for(double angle) {
        if (angle == hopeless) return Verdict::native;
        return angle <= std::acos(1 / Guard::slack) ? Verdict::emulated : Verdict::open;
    }

    /// Halves are scaled back in single precision, where two units must not leave the range.
    static double angle_to_ones(const Line& line, Index depth) {
        if (line.sum == 0) return -std::numbers::pi;
        const bool fits_floats = line.norm > 0x1p-45 && line.norm < 0x1p45;
        if (!line.is_encoded() || (code_of<T> == Code::halves && !fits_floats)) return hopeless;
        return std::acos(std::min(line.sum / line.norm / std::sqrt(depth), 1.0));
    }

    std::vector<double> widest_angles(Lane lane, Encoded operand, Index block) {
        const auto lines = download(engine_, lane, dense_view(operand.lines, operand.count, 1));
        std::vector<double> widest(ceil_div(operand.count, block), -std::numbers::pi);
        for (Index i = 0; i < operand.count; ++i) {
            widest[i / block] = std::max(widest[i / block], angle_to_ones(lines[i], operand.depth));
        }
        return widest;
    }

    Engine& engine_;
    Index block_rows_;
    Buffer<std::byte> of_a_;
    Buffer<std::byte> of_b_;
    Buffer<Verdict> verdicts_;

    Lines<T> A_{};
    Encoded a_{};
    bool has_a_ = false;  ///< Whether its magnitudes have been written.
    std::vector<double> angles_of_a_;
};

}  // namespace lusolve
