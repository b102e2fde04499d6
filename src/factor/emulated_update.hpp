#pragma once

#include <numeric>
#include <optional>

#include "factor/guard.hpp"
#include "factor/native_update.hpp"
#include "factor/turns.hpp"

namespace lusolve {

/// Products on the tensor cores, from split halves or from residues. Lines are measured and judged
/// on the lane that readies a strip. Only the bulk lane encodes and multiplies, so one encoded L21
/// is enough.
template <class T>
class EmulatedUpdate final : public Update<T> {
public:
    EmulatedUpdate(Engine& engine, UpdateShape shape, UpdateMethod method)
        : engine_(engine),
          kernels_(engine.kernels<T>()),
          method_(method),
          pieces_(engine.device().tuning().pieces),
          native_(engine, scratch_bytes(pieces_, shape)),
          sizes_(engine.memory().allocate<Sizes>(2 * method.depth, "the update")),
          weights_(engine, 2 * method.depth, "the update"),
          lines_(engine, shape.rows + shape.columns, "the update"),
          l_codes_(allocate_codes(shape.rows)),
          u_codes_(allocate_codes(std::min(shape.columns, pieces_.columns))) {
        if (method.is_guarded) guard_.emplace(engine, shape.rows, shape.columns, method.depth);
    }

    static double bytes(Tuning::Pieces pieces, UpdateShape shape, Index depth) {
        const Index codes = Encoded::bytes<T>(code, shape.rows, depth) +
                            Encoded::bytes<T>(code, std::min(shape.columns, pieces.columns), depth);
        return double(scratch_bytes(pieces, shape) + codes +
                      2 * (shape.rows + shape.columns + 2 * depth) * size_of<Line>) +
               Guardian<T>::bytes(shape.rows, shape.columns, depth);
    }

    void restart() override {
        weights_.restart();
        lines_.restart();
        sizes_read_ = nullptr;
        work_ = 0;
    }

    void prepare(View<const T> L21, Index step) override {
        native_.prepare(L21, step);
        step_ = step;
        L21_ = {L21, true, nullptr};
        measured_ = nullptr;
        is_encoded_ = false;
    }

    Fence apply(Lane ready, View<const T> U12, View<T> A22) override {
        if (!gains_on(A22)) return native_.apply(ready, U12, A22);
        const Index width = even_piece(A22.cols, pieces_.columns, std::gcd(pieces_.columns, 768));
        Strip strip = measure(ready, U12, A22, width);
        if (std::ranges::count(strip.verdicts.entries, Verdict::emulated) == 0) {
            return native_.apply(ready, U12, A22);
        }

        bulk().wait(engine_.queue(ready).mark());
        const Timeline::Span span(engine_.timeline(), Lane::bulk, "update", step_);
        if (!std::exchange(is_encoded_, true)) kernels_.encode(bulk(), L21_, l_);
        for_each_piece({0, A22.cols}, width, [&](Range columns) {
            subtract({U12.column_range(columns), false, u_weights_}, strip.lines + columns.begin,
                     A22.column_range(columns), strip.verdicts.column(columns.begin / width));
        });
        return bulk().mark();
    }

    double emulated_work() const override { return work_; }

private:
    using Verdict = Guard::Verdict;

    static constexpr Code code = code_of<T>;

    struct Strip {
        const Line* lines;
        Dense<Verdict> verdicts;
    };

    static Index scratch_bytes(Tuning::Pieces pieces, UpdateShape shape) {
        return std::max(shape.native_scratch,
                        Encoded::scratch_bytes<T>(std::min(shape.rows, pieces.rows),
                                                  std::min(shape.columns, pieces.columns)));
    }

    Buffer<std::byte> allocate_codes(Index lines) {
        return engine_.memory().allocate<std::byte>(Encoded::bytes<T>(code, lines, method_.depth),
                                                    "the update");
    }

    Queue& bulk() { return engine_.queue(Lane::bulk); }

    bool gains_on(View<T> A22) const {
        if (A22.empty() || L21_.depth() > method_.depth) return false;
        const Tuning::Emulation& least = engine_.device().tuning().template emulation<T>();
        return method_.is_forced || (L21_.depth() >= least.depth && A22.rows >= least.rows);
    }

    /// The weights must be known before the last strips of U12 are, so its first columns stand for
    /// all. Where they mislead, the guard will tell.
    void measure_l(Lane lane, View<const T> U12) {
        Queue& queue = engine_.queue(lane);
        const View<Sizes> sizes = dense_view(sizes_.get(), L21_.depth(), 2);
        const View<double> weights = dense_view(weights_.next(lane), L21_.depth(), 2);
        Line* const lines = lines_.next(lane);
        queue.wait(sizes_read_);
        kernels_.survey_columns(queue, L21_.stored, {}, &sizes(0, 0));
        kernels_.survey_rows(queue, U12.column_range({0, std::min(U12.cols, pieces_.columns)}), {},
                             &sizes(0, 1));
        kernels_.balance(queue, sizes, weights);
        L21_.weights = &weights(0, 0);
        u_weights_ = &weights(0, 1);
        kernels_.measure_lines(queue, L21_, lines);
        l_ = {code, l_codes_.get(), lines, L21_.count(), L21_.depth()};
        free_lines_ = lines + L21_.count();
        sizes_read_ = measured_ = queue.mark();
        if (guard_) guard_->prepare(lane, L21_, lines);
    }

    Strip measure(Lane lane, View<const T> U12, View<const T> A22, Index width) {
        const Timeline::Span span(engine_.timeline(), lane, "guard", step_);
        if (!measured_) measure_l(lane, U12);
        engine_.queue(lane).wait(measured_);
        Line* const lines = std::exchange(free_lines_, free_lines_ + U12.cols);
        const Lines<T> U{U12, false, u_weights_};
        kernels_.measure_lines(engine_.queue(lane), U, lines);
        if (guard_) return {lines, guard_->judge(lane, U, lines, A22, width)};
        return {lines, Dense<Verdict>(ceil_div(A22.rows, pieces_.guarded_rows),
                                      ceil_div(A22.cols, width), Verdict::emulated)};
    }

    /// One piece of columns, in runs of rows with the same verdict.
    void subtract(Lines<T> U, const Line* lines, View<T> C, std::span<const Verdict> verdicts) {
        const Encoded u{code, u_codes_.get(), lines, U.count(), U.depth()};
        if (std::ranges::count(verdicts, Verdict::emulated) > 0) kernels_.encode(bulk(), U, u);
        const auto row_at = [&](auto verdict) {
            return std::min((verdict - verdicts.begin()) * pieces_.guarded_rows, C.rows);
        };
        for (auto first = verdicts.begin(), last = first; first != verdicts.end(); first = last) {
            last = std::find_if(first, verdicts.end(), [&](Verdict v) { return v != *first; });
            const Range rows{row_at(first), row_at(last)};
            if (*first == Verdict::emulated) {
                emulate(u, C, rows);
            } else {
                kernels_.subtract_large_product(bulk(), L21_.stored.row_range(rows), U.stored,
                                                C.row_range(rows), native_.scratch());
            }
        }
    }

    void emulate(Encoded u, View<T> C, Range rows) {
        auto* const scratch = reinterpret_cast<std::byte*>(native_.scratch().data());
        const Index height = code == Code::halves
                                 ? rows.size()
                                 : even_piece(rows.size(), pieces_.rows, pieces_.guarded_rows);
        for_each_piece(rows, height, [&](Range piece) {
            kernels_.subtract_encoded(bulk(), l_.from(piece.begin), u, C.row_range(piece), scratch);
        });
        work_ += double(rows.size()) * double(C.cols) * double(u.depth);
    }

    Engine& engine_;
    Kernels<T>& kernels_;
    UpdateMethod method_;
    Tuning::Pieces pieces_;
    NativeUpdate<T> native_;
    std::optional<Guardian<T>> guard_;
    Buffer<Sizes> sizes_;
    Fence sizes_read_;
    Turns<double> weights_;
    Turns<Line> lines_;  ///< Those of L21, and then those of each strip.
    Buffer<std::byte> l_codes_;
    Buffer<std::byte> u_codes_;
    double work_ = 0;

    // Of the current L21.
    Index step_ = 0;
    Lines<T> L21_{};
    Fence measured_;
    Encoded l_{};
    bool is_encoded_ = false;
    const double* u_weights_ = nullptr;
    Line* free_lines_ = nullptr;
};

}  // namespace lusolve
