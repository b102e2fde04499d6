#pragma once

#include <numeric>
#include <unordered_map>

#include "comm/staging.hpp"
#include "factor/row_exchange.hpp"
#include "factor/unpivoted_panel.hpp"

namespace lusolve {

/// Tournament pivoting, in two rounds. Each rank factors a copy of its own rows with partial
/// pivoting, and nominates the pivot rows. The root factors the nominees, as they were, in the same
/// way. The winners then move to the top, so no rank ever holds the whole panel.
template <class T>
class TournamentPanel final : public PanelFactorizer<T> {
public:
    TournamentPanel(Engine& on, const Layout& layout, Index widest)
        : PanelFactorizer<T>(on, layout, widest),
          exchange_(on, Lane::lead, layout.rows, 2 * widest, widest),
          swaps_(layout.rows.size) {
        Memory& memory = on.memory();
        const Index most = std::min(widest * rows().procs, rows().size);
        copy_ =
            memory.allocate<T>(packed_size(rows().local_size(), round_up(widest, 4)), "a panel");
        parcels_ = memory.allocate<T>(most * widest, "a tournament");
        stack_ = memory.allocate<T>(packed_size(most, widest), "a tournament");
        nominees_ = memory.allocate<Index>(most, "row lists");
    }

private:
    using PanelFactorizer<T>::engine;
    using PanelFactorizer<T>::pivot_list;
    using PanelFactorizer<T>::rows;

    /// The first round. A rank with too few rows for it nominates them all.
    void start(const Window<T>& A, Range step) override {
        const View<T> own = A.part({step.begin, A.rows.end}, step);
        if (own.rows <= own.cols) return;
        const View<T> copy = packed_view(copy_.get(), own.rows, own.cols);
        lead().copy(own, copy);
        kernels().factor_panel(lead(), copy, pivot_list(step).data);
    }

    void complete(const Window<T>& A, Range step) override {
        const std::vector<Range> seats = seats_for(step);
        const int root = rows().owner(step.begin);
        const View<T> stack = packed_view(stack_.get(), seats.back().end, step.size());
        nominate(A, step, seats[rows().me]);
        send_to_root(step, seats);
        if (root == rows().me) hold_final(step, seats, stack);
        engine().broadcast(Lane::lead, Scope::column, root, pivot_list(step).bytes());

        winners_.rows.resize(step.begin);
        this->await_pivots(step, winners_);
        exchange_.plan(swaps_.moves_of(winners_, step));
        exchange_.apply(A.part(A.rows, step));
        if (root == rows().me) lead().copy(stack.row_range({0, step.size()}), A.part(step, step));
        solve_below_diagonal(engine(), A, step, stack_.get(), copy_.get());
    }

    /// Where each process row's nominees stand in the final round.
    std::vector<Range> seats_for(Range step) const {
        std::vector<Range> seats;
        for (int owner = 0; owner < rows().procs; ++owner) {
            const Index held = rows().seen_by(owner).local({step.begin, rows().size}).size();
            const Index first = seats.empty() ? 0 : seats.back().end;
            seats.push_back({first, first + std::min(held, step.size())});
        }
        return seats;
    }

    View<T> parcel(Range step, Range seat) const {
        return dense_view(parcels_.get() + seat.begin * step.size(), seat.size(), step.size());
    }

    /// Of the rows in a parcel, as local indices of their owner.
    View<Index> names(Range seat) const {
        return dense_view(nominees_.get() + seat.begin, seat.size(), 1);
    }

    void nominate(const Window<T>& A, Range step, Range seat) {
        const Range own = rows().local({step.begin, A.rows.end});
        std::vector<Index> order(own.size());
        std::iota(order.begin(), order.end(), own.begin);
        if (own.size() > step.size()) put_winners_first(step, order);
        order.resize(seat.size());
        upload(engine(), Lane::lead, order, names(seat).data);
        kernels().gather_rows(lead(), A.part(A.rows, step), names(seat).data, parcel(step, seat));
    }

    void send_to_root(Range step, const std::vector<Range>& seats) {
        const int root = rows().owner(step.begin);
        Transfer transfer;
        for (int owner = 0; owner < rows().procs; ++owner) {
            if (owner == root) continue;
            for (const auto bytes :
                 {parcel(step, seats[owner]).bytes(), names(seats[owner]).bytes()}) {
                if (rows().me == root) transfer.receive(owner, bytes);
                if (rows().me == owner) transfer.send(root, bytes);
            }
        }
        engine().exchange(Lane::lead, Scope::column, transfer);
    }

    /// Leaves the diagonal block's factors at the top of `stack`, and the swaps in `pivot_list`.
    void hold_final(Range step, const std::vector<Range>& seats, View<T> stack) {
        for (const Range seat : seats) lead().copy(parcel(step, seat), stack.row_range(seat));
        kernels().factor_panel(lead(), stack, pivot_list(step).data);
        std::vector<Index> order = download(engine(), Lane::lead, names({0, stack.rows}));
        for (int owner = 0; owner < rows().procs; ++owner) {
            for (Index i = seats[owner].begin; i < seats[owner].end; ++i) {
                order[i] = rows().seen_by(owner).global(order[i]) - step.begin;
            }
        }
        put_winners_first(step, order);
        order.resize(step.size());
        upload(engine(), Lane::lead, swaps_that_raise(order), pivot_list(step).data);
    }

    /// Waits for a round, and applies its swaps to the list of its entrants.
    void put_winners_first(Range step, std::vector<Index>& order) {
        const std::vector<Index> pivots = download(engine(), Lane::lead, pivot_list(step));
        for (Index j = 0; j < step.size(); ++j) std::swap(order[j], order.at(pivots[j]));
    }

    /// LAPACK's swaps that bring row winners[j] to place j, for each j.
    static std::vector<Index> swaps_that_raise(std::vector<Index> winners) {
        std::unordered_map<Index, Index> rank_at;  // of the winner that lies in a place
        for (Index j = 0; j < std::ssize(winners); ++j) rank_at[winners[j]] = j;
        for (Index j = 0; j < std::ssize(winners); ++j) {
            const auto displaced = rank_at.extract(j);
            rank_at.erase(winners[j]);
            if (displaced.empty() || displaced.mapped() == j) continue;
            winners[displaced.mapped()] = winners[j];
            rank_at[winners[j]] = displaced.mapped();
        }
        return winners;
    }

    Queue& lead() const { return engine().queue(Lane::lead); }
    Kernels<T>& kernels() const { return engine().template kernels<T>(); }

    RowExchange<T> exchange_;
    RowPermutation swaps_;
    Pivots winners_;  ///< Only the current step's are filled in.
    Buffer<T> copy_;
    Buffer<T> parcels_;
    Buffer<T> stack_;
    Buffer<Index> nominees_;
};

}  // namespace lusolve
