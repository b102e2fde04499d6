#pragma once

#include "solve/multiplier.hpp"
#include "solve/original.hpp"

namespace lusolve {

/// S = op(R A C), in which no row or column drowns the others, times blocks of vectors in double
/// precision that have one layout. For bodies; all is collective.
template <class T>
class ScaledSystem {
public:
    using V = Double<T>;

    /// For doubled sums, the vectors lie in one block of columns.
    ScaledSystem(Engine& engine, Original<T> A, const Scaling& scaling, Op op,
                 const Layout& vectors, Summation summation)
        : engine_(engine),
          A_(std::move(A)),
          op_(op),
          layout_(vectors),
          is_doubled_(summation == Summation::doubled),
          multiplier_(engine, A_.layout(), op,
                      is_doubled_ ? 2 * vectors.cols.size
                                  : std::min(Multiplier<V>::most_columns, vectors.cols.size),
                      summation),
          work_(engine.memory().allocate<V>(
              packed_size(vectors.rows.local_size(), (is_doubled_ ? 6 : 1) * width()),
              "refinement")) {
        // Doubled products scale each entry of A. Plain ones are GEMMs, and scale the vectors.
        const Scaling sides = scaling.after(is_doubled_ ? Op::none : op);
        rows_ = upload_share(engine, vectors.rows, sides.rows);
        columns_ =
            upload_share(engine, is_doubled_ ? A_.layout().cols : vectors.rows, sides.columns);
    }

    /// W = -S Y.
    void negated_product(View<const V> Y, View<V> W) {
        if (!is_doubled_) return plain_product(Y, W, false);
        lead().copy(negated_sums(Y, 1).heads, W);
    }

    /// For plain sums. W = -|S| |Y|.
    void negated_terms(View<const V> Y, View<V> W) { plain_product(Y, W, true); }

    /// For doubled sums. -S Y, where Y is one or two `blocks` wide. They last until the next
    /// product.
    Sums<V> negated_sums(View<const V> Y, Index blocks) {
        const View<V> block = work(3 * blocks);
        lead().zero(block);
        Axis columns = layout_.cols;
        columns.block = columns.size *= blocks;
        multiplier_.add_product(columns, Y, block, [&](View<const V> X, View<V> local) {
            A_.for_each_slab(engine_, [&](View<const T> slab, Range held) {
                subtract_doubled_slab_product<T>(engine_, {slab, op_}, held,
                                                 {rows_.get(), columns_.get()}, X, local);
            });
        });
        return Sums<V>::in(block);
    }

    /// Columns of A that are converted at a time, where a plain product cannot take them as they
    /// are.
    static Index piece_columns(const Layout& A) {
        return std::clamp<Index>(A.cols.max_local_size() / 64, 16, 256);
    }

private:
    Queue& lead() { return engine_.queue(Lane::lead); }
    Index width() const { return layout_.cols.local_size(); }

    View<V> work(Index blocks) const {
        return packed_view(work_.get(), layout_.rows.local_size(), blocks * width());
    }

    void plain_product(View<const V> Y, View<V> W, bool of_magnitudes) {
        Kernels<V>& kernels = engine_.kernels<V>();
        if (of_magnitudes) {
            kernels.magnitudes(lead(), Y, work(1));
        } else {
            lead().copy(Y, work(1));
        }
        if (columns_) kernels.scale(lead(), {.rows = columns_.get()}, work(1));
        lead().zero(W);
        multiplier_.add_product(layout_.cols, work(1), W, [&](View<const V> X, View<V> local) {
            A_.for_each_slab(engine_, [&](View<const T> slab, Range held) {
                subtract_slab(slab, held, of_magnitudes, X, local);
            });
        });
        if (rows_) kernels.scale(lead(), {.rows = rows_.get()}, W);
    }

    void subtract_slab(View<const T> slab, Range held, bool of_magnitudes, View<const V> X,
                       View<V> R) {
        if constexpr (std::is_same_v<T, V>) {
            if (!of_magnitudes) return subtract_slab_product<V>(engine_, {slab, op_}, held, X, R);
        }
        const Index most = piece_columns(A_.layout());
        if (!pieces_) {
            pieces_ = engine_.memory().allocate<V>(packed_size(slab.rows, 2 * most), "a product");
        }
        Kernels<V>& kernels = engine_.kernels<V>();
        for_each_piece({0, slab.cols}, most, [&](Range part) {
            const View<V> both = packed_view(pieces_.get(), slab.rows, 2 * part.size());
            const View<V> promoted = both.column_range({0, part.size()});
            const View<V> magnitudes = both.column_range({part.size(), both.cols});
            View<const V> piece = promoted;
            if constexpr (std::is_same_v<T, V>) {
                piece = slab.column_range(part);
            } else {
                kernels.promote(lead(), slab.column_range(part), promoted);
            }
            if (of_magnitudes) {
                kernels.magnitudes(lead(), std::exchange(piece, magnitudes), magnitudes);
            }
            subtract_slab_product<V>(engine_, {piece, op_},
                                     {held.begin + part.begin, held.begin + part.end}, X, R);
        });
    }

    Engine& engine_;
    Original<T> A_;
    Op op_;
    Layout layout_;
    bool is_doubled_;
    Multiplier<V> multiplier_;
    Buffer<V> work_;
    Buffer<V> pieces_;
    Buffer<double> rows_;
    Buffer<double> columns_;
};

}  // namespace lusolve
