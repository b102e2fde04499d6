#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "comm/protocol/gather.hpp"
#include "comm/staging.hpp"

namespace lusolve {

/// Turns the parts that the ranks of a process column hold into whole columns, and back, a few
/// MiB at a time. Each rank then writes or reads long stretches of a column-major file that no
/// other rank touches, which is what parallel file systems are fast at. For bodies, on ranks that
/// compute.
///
/// With `by_rows`, `collect` does the same for the rows of a process row: all that is said of
/// columns then holds for the transpose.
template <class T>
class WholeLines {
public:
    WholeLines(Engine& engine, const Layout& layout, bool by_rows = false)
        : engine_(engine),
          by_rows_(by_rows),
          layout_(by_rows ? Layout{layout.cols, layout.rows} : layout),
          members_(engine.grid().members(by_rows ? Scope::row : Scope::column)),
          width_(std::max<Index>(stage_capacity<T> / std::max<Index>(layout_.rows.size, 1), 1)) {}

    /// That of the columns.
    const Axis& axis() const { return layout_.cols; }

    /// Calls `visit(Range round)` on the local columns of each round in turn.
    template <class Visit>
    void for_each_round(const Visit& visit) const {
        for_each_piece({0, layout_.cols.local_size()}, width_ * layout_.rows.procs, visit);
    }

    /// The local columns of a round that this rank gets whole.
    Range mine(Range round) const { return share(round, layout_.rows.me); }

    /// Collective over the process column. The columns `mine(round)`, from this rank's part A.
    std::vector<T> collect(View<const T> A, Range round) const {
        std::vector<std::vector<T>> parts;
        parts.reserve(layout_.rows.procs);
        for (int row = 0; row < layout_.rows.procs; ++row) {
            parts.push_back(download_columns(A, share(round, row)));
        }
        parts = trade(std::move(parts), [&](int row) { return height(row) * mine(round).size(); });
        if (parts.size() == 1) return std::move(parts.front());

        std::vector<T> whole(layout_.rows.size * mine(round).size());
        for_each_stretch(round, [&](int row, Index in_part, Index in_whole, Index count) {
            std::copy_n(&parts[row][in_part], count, &whole[in_whole]);
        });
        return whole;
    }

    /// Collective over the process column. The reverse of `collect`.
    void deal(const std::vector<T>& whole, Range round, View<T> A) const {
        std::vector<std::vector<T>> parts(layout_.rows.procs);
        for (int row = 0; row < layout_.rows.procs; ++row) {
            parts[row].resize(height(row) * mine(round).size());
        }
        for_each_stretch(round, [&](int row, Index in_part, Index in_whole, Index count) {
            std::copy_n(&whole[in_whole], count, &parts[row][in_part]);
        });
        parts = trade(std::move(parts), [&](int row) { return A.rows * share(round, row).size(); });
        for (int row = 0; row < layout_.rows.procs; ++row) {
            const View<T> to = A.column_range(share(round, row));
            upload(engine_, Lane::lead, dense_view(parts[row].data(), to.rows, to.cols), to);
        }
    }

private:
    std::vector<T> download_columns(View<const T> A, Range columns) const {
        if (!by_rows_) return download(engine_, Lane::lead, A.column_range(columns));
        const std::vector<T> rows = download(engine_, Lane::lead, A.row_range(columns));
        std::vector<T> transposed(rows.size());
        for (Index j = 0; j < A.cols; ++j) {
            for (Index i = 0; i < columns.size(); ++i) {
                transposed[j + i * A.cols] = rows[i + j * columns.size()];
            }
        }
        return transposed;
    }

    Index height(int row) const { return layout_.rows.seen_by(row).local_size(); }

    Range share(Range round, int row) const {
        const Index each = ceil_div(round.size(), layout_.rows.procs);
        return {std::min(round.begin + row * each, round.end),
                std::min(round.begin + (row + 1) * each, round.end)};
    }

    /// Calls `visit(row, in_part, in_whole, count)` on the entries that are consecutive both in
    /// a process row's part of the columns `mine(round)` and in those columns as a whole.
    template <class Visit>
    void for_each_stretch(Range round, const Visit& visit) const {
        for (int row = 0; row < layout_.rows.procs; ++row) {
            const Axis theirs = layout_.rows.seen_by(row);
            const Index rows = theirs.local_size();
            for (Index j = 0; j < mine(round).size(); ++j) {
                theirs.for_each_run({0, rows}, [&](Range run, Index first) {
                    visit(row, j * rows + run.begin, j * theirs.size + first, run.size());
                });
            }
        }
    }

    /// Sends `outgoing[row]` to each process row, and returns the `count_from(row)` values of each.
    std::vector<std::vector<T>> trade(std::vector<std::vector<T>> outgoing,
                                      const std::function<Index(int)>& count_from) const {
        // The transport shares these, since a failure unwinds this frame before MPI lets go.
        const auto arrays = std::make_shared<std::array<std::vector<std::vector<T>>, 2>>();
        auto& [sent, received] = *arrays;
        sent = std::move(outgoing);
        received.resize(sent.size());
        Transfer transfer;
        for (int row = 0; row < layout_.rows.procs; ++row) {
            if (row == layout_.rows.me) {
                received[row] = std::move(sent[row]);
            } else {
                received[row].resize(count_from(row));
                transfer.send(members_[row], std::as_bytes(std::span(sent[row])));
                transfer.receive(members_[row], std::as_writable_bytes(std::span(received[row])));
            }
        }
        Team& team = engine_.team();
        const auto ticket = team.post(std::move(transfer), arrays);
        team.wait_until([&] { return ticket->done.load(); });
        return std::move(received);
    }

    Engine& engine_;
    bool by_rows_;
    Layout layout_;
    std::vector<int> members_;
    Index width_;  ///< The most columns that a rank gets in a round.
};

}  // namespace lusolve
