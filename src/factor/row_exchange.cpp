#include "factor/row_exchange.hpp"

#include <algorithm>

#include "comm/staging.hpp"
#include "grid/scalar.hpp"

namespace lusolve {
namespace {

/// Entries that may be in transit at once: a sixteenth of the matrix, but at least one column.
/// It sets the number of transfers, so it is the same throughout a process column.
Index wire_size(const Axis& rows, Index most_moves, Index columns) {
    if (rows.procs == 1) return 0;
    const Index allowance = std::max(rows.max_local_size() * columns / 16, Index{1} << 20);
    return std::max(most_moves, std::min(most_moves * columns, allowance));
}

}  // namespace

template <class T>
RowExchange<T>::RowExchange(Engine& engine, Lane lane, const Axis& rows, Index most_moves,
                            Index columns)
    : engine_(engine),
      lane_(lane),
      me_(rows.me),
      local_rows_(rows.local_size()),
      places_(rows.size),
      leaving_(rows.procs),
      arriving_(rows.procs),
      scratch_columns_(std::clamp<Index>(columns, 1, 128)),
      wire_size_(wire_size(rows, most_moves, columns)) {
    for (int owner = 0; owner < rows.procs; ++owner) {
        const Axis theirs = rows.seen_by(owner);
        theirs.for_each_run({0, theirs.local_size()}, [&](Range run, Index global) {
            for (Index local = run.begin; local < run.end; ++local) {
                places_[global++] = {owner, local};
            }
        });
    }
    const Index local_moves = std::min(most_moves, rows.local_size());
    for (std::vector<Index>& draft : drafts_) draft.reserve(2 * local_moves);
    Memory& memory = engine.memory();
    lists_ = memory.allocate<Index>(2 * local_moves, "row lists");
    scratch_ = memory.allocate<T>(local_moves * scratch_columns_, "row swaps");
    wire_ = memory.allocate<T>(wire_size_, "row exchanges");
}

template <class T>
void RowExchange<T>::plan(const std::vector<RowMove>& moves) {
    const std::size_t procs = leaving_.size();
    auto& [from, to, lists] = drafts_;
    for (std::vector<Index>& draft : drafts_) draft.clear();
    std::vector<std::vector<Index>> leaving(procs);
    std::vector<std::vector<Index>> arriving(procs);
    std::vector<Index> load(procs);
    Index top = local_rows_;
    for (const RowMove& move : moves) {
        const Place source = places_[move.from];
        const Place target = places_[move.to];
        if (source.owner == me_) top = std::min(top, source.local);
        if (source.owner != target.owner) {
            ++load[source.owner];
            ++load[target.owner];
            if (source.owner == me_) leaving[target.owner].push_back(source.local);
            if (target.owner == me_) arriving[source.owner].push_back(target.local);
        } else if (source.owner == me_) {
            from.push_back(source.local);
            to.push_back(target.local);
        }
    }
    busiest_ = std::ranges::max(load);
    height_ = local_rows_ - top;

    const auto append = [&, &lists = lists](const std::vector<Index>& rows) {
        const Rows placed{lists_.get() + lists.size(), std::ssize(rows)};
        for (const Index row : rows) lists.push_back(row - top);
        return placed;
    };
    from_ = append(from);
    to_ = append(to);
    std::ranges::transform(leaving, leaving_.begin(), append);
    std::ranges::transform(arriving, arriving_.begin(), append);
    upload(engine_, lane_, lists, lists_.get());
}

template <class T>
void RowExchange<T>::move_local_rows(View<T> columns) {
    engine_.kernels<T>().move_rows(engine_.queue(lane_), columns, from_.rows, to_.rows,
                                   dense_view(scratch_.get(), from_.count, scratch_columns_));
}

template <class T>
void RowExchange<T>::apply(View<T> columns) {
    columns = columns.row_range({columns.rows - height_, columns.rows});
    if (busiest_ == 0) return move_local_rows(columns);
    Kernels<T>& kernels = engine_.kernels<T>();
    Queue& queue = engine_.queue(lane_);

    for_each_piece({0, columns.cols}, wire_size_ / busiest_, [&](Range range) {
        const View<T> piece = columns.column_range(range);
        auto parcel = [&, next = wire_.get()](Rows rows) mutable {
            return dense_view(std::exchange(next, next + rows.count * piece.cols), rows.count,
                              piece.cols);
        };
        Transfer transfer;
        std::vector<View<T>> arrivals;
        for (int peer = 0; peer < std::ssize(leaving_); ++peer) {
            const View<T> departure = parcel(leaving_[peer]);
            kernels.gather_rows(queue, piece, leaving_[peer].rows, departure);
            transfer.send(peer, departure.bytes());
            transfer.receive(peer, arrivals.emplace_back(parcel(arriving_[peer])).bytes());
        }
        engine_.exchange(lane_, Scope::column, transfer);
        move_local_rows(piece);
        for (std::size_t peer = 0; peer < arrivals.size(); ++peer) {
            kernels.scatter_rows(queue, arrivals[peer], arriving_[peer].rows, piece);
        }
    });
}

#define INSTANTIATE(T) template class RowExchange<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
