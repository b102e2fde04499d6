#pragma once

#include <numeric>
#include <vector>

#include "comm/collectives.hpp"
#include "comm/staging.hpp"
#include "solve/multiply.hpp"

namespace lusolve {

/// Turns rows of X that are laid out like A's rows into rows laid out like A's columns, and back.
template <class T>
class Realignment {
public:
    Realignment(Engine& engine, const Layout& A, Index width) : engine_(engine) {
        std::vector<std::vector<Index>> targets(A.rows.procs);
        std::vector<Index> lists;
        lists.reserve(2 * A.cols.local_size());
        A.cols.for_each_run({0, A.cols.local_size()}, [&](Range run, Index global) {
            while (!run.empty()) {
                const Index count = std::min(run.size(), A.rows.rest_of_block(global).size());
                append(targets[A.rows.owner(global)], run.begin, count);
                if (A.rows.owns(global)) append(lists, A.rows.local(global), count);
                run.begin += count;
                global += count;
            }
        });
        for (const auto& rows : targets) {
            targets_.push_back({std::ssize(lists), std::ssize(lists) + std::ssize(rows)});
            lists.insert(lists.end(), rows.begin(), rows.end());
        }
        lists_ = engine.memory().allocate<Index>(std::ssize(lists), "row lists");
        wire_ = engine.memory().allocate<T>(A.cols.local_size() * width, "a product");
        upload(engine, Lane::lead, lists, lists_.get());
    }

    /// Collective over the process column.
    void apply(View<const T> by_rows, View<T> by_columns) {
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        for (int owner = 0; owner < std::ssize(targets_); ++owner) {
            const View<T> parcel = dense_view(wire_.get(), targets_[owner].size(), by_rows.cols);
            if (owner == engine_.grid().row()) {
                kernels.gather_rows(queue, by_rows, lists_.get(), parcel);
            }
            engine_.broadcast(Lane::lead, Scope::column, owner, parcel.bytes());
            kernels.scatter_rows(queue, parcel, lists_.get() + targets_[owner].begin, by_columns);
        }
    }

    /// Collective over the process column. Adds up its `by_columns` in the rows of `by_rows` that
    /// `apply` reads. `buffer` holds a packed `by_columns`.
    void sum_back(View<const T> by_columns, View<T> by_rows, T* buffer) {
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        for (int owner = 0; owner < std::ssize(targets_); ++owner) {
            const View<T> parcel = dense_view(wire_.get(), targets_[owner].size(), by_rows.cols);
            kernels.gather_rows(queue, by_columns, lists_.get() + targets_[owner].begin, parcel);
            collect_sum(engine_, Lane::lead, Scope::column, owner, parcel, buffer);
            if (owner == engine_.grid().row()) {
                kernels.scatter_rows(queue, parcel, lists_.get(), by_rows);
            }
        }
    }

private:
    static void append(std::vector<Index>& list, Index first, Index count) {
        list.resize(list.size() + count);
        std::iota(list.end() - count, list.end(), first);
    }

    Engine& engine_;
    Buffer<Index> lists_;  ///< The rows that this rank gives, then where each process row's go.
    std::vector<Range> targets_;
    Buffer<T> wire_;
};

/// `subtract_product`, planned once for any number of X with one layout. For bodies.
template <class T>
class Multiplier {
public:
    Multiplier(Engine& engine, const DeviceMatrix<T>& A, Form form, const Layout& X)
        : engine_(engine),
          A_(A.local()),
          form_(form),
          width_(std::min(most_columns, X.cols.size)),
          realignment_(engine, A.layout(), width_) {
        const auto buffer = [&](Index rows, Index cols) {
            return engine.memory().allocate<T>(packed_size(rows, cols), "a product");
        };
        wire_ = buffer(std::max(A_.rows, A_.cols), width_);
        partial_sums_ = buffer(A_.rows, width_);
        realigned_ = buffer(A_.cols, width_);
        magnitudes_ = buffer(A_.rows, form.magnitudes ? std::min(most_columns, A_.cols) : 0);
    }

    /// Collective. R -= A X.
    void subtract(const DeviceMatrix<T>& X, DeviceMatrix<T>& R) {
        const Axis& cols = X.layout().cols;
        const Range all{0, X.rows()};
        for (Range piece; piece.end < cols.size;) {
            piece = {piece.end, std::min(piece.end + width_, cols.rest_of_block(piece.end).end)};
            subtract_piece(cols.owner(piece.begin), piece.size(), X.part(all, piece),
                           R.part(all, piece));
        }
    }

private:
    /// Columns that are multiplied at a time.
    static constexpr Index most_columns = 256;

    /// For `count` columns, of which only process column `home` has views.
    void subtract_piece(int home, Index count, View<const T> X, View<T> R) {
        Queue& queue = engine_.queue(Lane::lead);
        const View<const T> shared =
            share(engine_, Lane::lead, Scope::row, home,
                  View<const T>{X.data, A_.rows, count, X.ld}, wire_.get());
        const View<T> by_columns = packed_view(realigned_.get(), A_.cols, count);
        const View<T> sum = packed_view(partial_sums_.get(), A_.rows, count);
        queue.zero(sum);
        if (form_.op == Op::none) {
            realignment_.apply(shared, by_columns);
            subtract_locally(by_columns, sum);
        } else {
            queue.zero(by_columns);
            subtract_locally(shared, by_columns);
            realignment_.sum_back(by_columns, sum, wire_.get());
        }
        collect_sum(engine_, Lane::lead, Scope::row, home, sum, wire_.get());
        if (home == engine_.grid().col()) engine_.kernels<T>().add(queue, sum, R);
    }

    void subtract_locally(View<const T> X, View<T> R) {
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        if (!form_.magnitudes) return kernels.subtract_product(queue, {A_, form_.op}, X, R);
        for_each_piece({0, A_.cols}, most_columns, [&](Range columns) {
            const View<T> piece = packed_view(magnitudes_.get(), A_.rows, columns.size());
            kernels.magnitudes(queue, A_.column_range(columns), piece);
            const bool flipped = form_.op != Op::none;
            kernels.subtract_product(queue, {piece, form_.op}, flipped ? X : X.row_range(columns),
                                     flipped ? R.row_range(columns) : R);
        });
    }

    Engine& engine_;
    View<const T> A_;
    Form form_;
    Index width_;
    Realignment<T> realignment_;
    Buffer<T> wire_;
    Buffer<T> partial_sums_;
    Buffer<T> realigned_;
    Buffer<T> magnitudes_;
};

}  // namespace lusolve
