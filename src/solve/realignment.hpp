#pragma once

#include <numeric>
#include <vector>

#include "comm/collectives.hpp"
#include "comm/staging.hpp"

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
    /// `apply` reads. `buffer` and `add` are those of `collect_sum`.
    template <class Add>
    void sum_back(View<const T> by_columns, View<T> by_rows, T* buffer, const Add& add) {
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        for (int owner = 0; owner < std::ssize(targets_); ++owner) {
            const View<T> parcel = dense_view(wire_.get(), targets_[owner].size(), by_rows.cols);
            kernels.gather_rows(queue, by_columns, lists_.get() + targets_[owner].begin, parcel);
            collect_sum(engine_, Lane::lead, Scope::column, owner, parcel, buffer, add);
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

}  // namespace lusolve
