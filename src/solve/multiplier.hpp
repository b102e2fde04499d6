#pragma once

#include "comm/block_stream.hpp"
#include "solve/preconditioner.hpp"
#include "solve/realignment.hpp"

namespace lusolve {

/// What a product gives for each column: its sums, or the three thirds of `Sums`.
enum class Summation : std::uint8_t { plain = 1, doubled = 3 };

/// The travels of a product with an A that stays where it is: the columns of X go to all
/// ranks, and their partial sums come back. For bodies; all is collective.
template <class V>
class Multiplier {
public:
    /// Plain columns that are multiplied at a time.
    static constexpr Index most_columns = 256;

    /// For a square A, the rows of whose operands are all laid out like its own.
    Multiplier(Engine& engine, const Layout& A, Op op, Index width,
               Summation summation = Summation::plain)
        : Multiplier(engine, A, A.rows, op, width, summation) {}

    /// `across` lays out the rows that go with A's columns: those of X, or of R if A is flipped.
    Multiplier(Engine& engine, const Layout& A, const Axis& across, Op op, Index width,
               Summation summation = Summation::plain)
        : engine_(engine),
          x_rows_((op == Op::none ? across : A.rows).local_size()),
          r_rows_((op == Op::none ? A.rows : across).local_size()),
          cols_(A.cols.local_size()),
          op_(op),
          width_(width),
          parts_(static_cast<Index>(summation)),
          realignment_(engine, {across, A.cols}, parts_ * width) {
        const auto buffer = [&](Index rows) {
            return engine.memory().allocate<V>(packed_size(rows, parts_ * width), "a product");
        };
        wire_ = buffer(
            engine.grid().shape == GridShape{1, 1} ? 0 : std::max({x_rows_, r_rows_, cols_}));
        partial_sums_ = buffer(r_rows_);
        realigned_ = buffer(cols_);
    }

    /// Adds to R the sum over all ranks of what `local(X, sums)` adds to `sums` for the rank's own
    /// part of op(A). The columns of X and R are laid out as `columns` says. For doubled sums those
    /// are one block, and at most `width`.
    void add_product(const Axis& columns, View<const V> X, View<V> R, const BlockMap<V>& local) {
        for (Range piece; piece.end < columns.size;) {
            piece = {piece.end, std::min(piece.end + width_, columns.rest_of_block(piece.end).end)};
            const Range own = columns.local(piece);
            add_piece(columns.owner(piece.begin), piece.size(), X.column_range(own),
                      R.column_range({parts_ * own.begin, parts_ * own.end}), local);
        }
    }

private:
    /// For `count` columns, of which only process column `home` has views.
    void add_piece(int home, Index count, View<const V> X, View<V> R, const BlockMap<V>& local) {
        Queue& queue = engine_.queue(Lane::lead);
        const auto add_up = [this](View<V> from, View<V> to) { add(from, to); };
        const View<const V> shared =
            share(engine_, Lane::lead, Scope::row, home,
                  View<const V>{X.data, x_rows_, count, X.ld}, wire_.get());
        const View<V> sums = packed_view(partial_sums_.get(), r_rows_, parts_ * count);
        queue.zero(sums);
        if (op_ == Op::none) {
            const View<V> by_columns = packed_view(realigned_.get(), cols_, count);
            realignment_.apply(shared, by_columns);
            local(by_columns, sums);
        } else {
            const View<V> by_columns = packed_view(realigned_.get(), cols_, parts_ * count);
            queue.zero(by_columns);
            local(shared, by_columns);
            realignment_.sum_back(by_columns, sums, wire_.get(), add_up);
        }
        collect_sum(engine_, Lane::lead, Scope::row, home, sums, wire_.get(), add_up);
        if (home == engine_.grid().col()) add(sums, R);
    }

    void add(View<V> from, View<V> to) {
        Kernels<V>& kernels = engine_.kernels<V>();
        Queue& queue = engine_.queue(Lane::lead);
        if constexpr (std::is_same_v<V, Double<V>>) {
            if (parts_ > 1) {
                const auto more = Sums<V>::in(from);
                const auto sums = Sums<V>::in(to);
                kernels.add(queue, more.tails, sums.tails);
                kernels.add_doubled(queue, more.heads, sums.heads, sums.tails);
                return kernels.add(queue, more.sizes, sums.sizes);
            }
        }
        kernels.add(queue, from, to);
    }

    Engine& engine_;
    Index x_rows_;  ///< On this rank, as are the next two.
    Index r_rows_;
    Index cols_;  ///< Of A.
    Op op_;
    Index width_;
    Index parts_;
    Realignment<V> realignment_;
    Buffer<V> wire_;
    Buffer<V> partial_sums_;
    Buffer<V> realigned_;
};

/// Queues R -= op(A) X, for those local `columns` of A that `slab` holds.
template <class T>
void subtract_slab_product(Engine& engine, Operand<T> slab, Range columns, View<const T> X,
                           View<T> R) {
    engine.kernels<T>().subtract_product(engine.queue(Lane::lead), slab,
                                         slab.is_flipped() ? X : X.row_range(columns),
                                         slab.is_flipped() ? R.row_range(columns) : R);
}

/// The same in doubled precision, with the weights of all local columns. `sums` has three thirds.
template <class T>
void subtract_doubled_slab_product(Engine& engine, Operand<T> slab, Range columns, Weights weights,
                                   View<const Double<T>> X, View<Double<T>> sums) {
    engine.kernels<T>().subtract_doubled_product(
        engine.queue(Lane::lead), slab, for_slab(weights, columns),
        slab.is_flipped() ? X : X.row_range(columns),
        Sums<Double<T>>::in(slab.is_flipped() ? sums.row_range(columns) : sums));
}

}  // namespace lusolve
