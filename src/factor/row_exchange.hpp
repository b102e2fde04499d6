#pragma once

#include <array>
#include <vector>

#include "comm/engine.hpp"
#include "factor/pivots.hpp"

namespace lusolve {

/// Permutes the rows of a distributed matrix (LASWP), within each process column, on one lane.
/// The plan is made on the host, so only the rows that change ranks travel. For bodies.
template <class T>
class RowExchange {
public:
    /// Allocates for up to `most_moves` rows at a time, of about `columns` local columns.
    RowExchange(Engine& engine, Lane lane, const Axis& rows, Index most_moves, Index columns);

    /// Sets the permutation that later calls of `apply` carry out.
    void plan(const std::vector<RowMove>& moves);

    /// Collective over the process column. `columns` has the last local rows, from the first that
    /// moves or an earlier one.
    void apply(View<T> columns);

private:
    struct Place {
        int owner;
        Index local;
    };

    /// A list of local rows in `lists_`.
    struct Rows {
        const Index* rows = nullptr;
        Index count = 0;
    };

    void move_local_rows(View<T> columns);

    Engine& engine_;
    Lane lane_;
    int me_;
    Index local_rows_;
    std::vector<Place> places_;  ///< By global row.

    /// Where `plan` puts its lists together. Fresh memory would cost it more than its work.
    std::array<std::vector<Index>, 3> drafts_;

    Buffer<Index> lists_;
    Index height_ = 0;  ///< From the first local row that moves, where the lists count from.
    Rows from_;
    Rows to_;
    std::vector<Rows> leaving_;   ///< By process row.
    std::vector<Rows> arriving_;  ///< By process row.
    Index busiest_ = 0;           ///< The most rows that any rank sends and receives.

    Index scratch_columns_;
    Buffer<T> scratch_;
    Index wire_size_;
    Buffer<T> wire_;
};

}  // namespace lusolve
