#pragma once

#include "comm/collectives.hpp"
#include "comm/staging.hpp"
#include "factor/panel.hpp"

namespace lusolve {

/// Partial pivoting. The root gathers the panel, factors it alone and sends it back: LAPACK's
/// pivots for two transfers a panel, rather than one a column.
template <class T>
class GatheredPanel final : public PanelFactorizer<T> {
public:
    GatheredPanel(Engine& on, const Layout& layout, Index widest)
        : PanelFactorizer<T>(on, layout, widest) {
        if (rows().procs == 1 || layout.cols.local_size() == 0) return;
        std::vector<Index> global_rows;
        Index packed = 0;
        for (int owner = 0; owner < rows().procs; ++owner) {
            const Axis theirs = rows().seen_by(owner);
            for (Index i = 0; i < theirs.local_size(); ++i) global_rows.push_back(theirs.global(i));
            if (owner != rows().me) packed += packed_size(theirs.local_size(), widest);
        }
        Memory& memory = on.memory();
        global_rows_ = memory.allocate<Index>(rows().size, "row lists");
        packed_ = memory.allocate<T>(std::max(packed, packed_size(rows().local_size(), widest)),
                                     "a panel");
        gathered_ = memory.allocate<T>(packed_size(rows().size, widest), "a panel");
        upload(on, Lane::lead, global_rows, global_rows_.get());
    }

private:
    using PanelFactorizer<T>::engine;
    using PanelFactorizer<T>::pivot_list;
    using PanelFactorizer<T>::rows;

    /// One process row's share of a panel, on its way to or from the root.
    struct Share {
        int owner;
        const Index* global_rows;
        View<T> entries;
    };

    void start(const Window<T>& A, Range step) override {
        Kernels<T>& kernels = engine().template kernels<T>();
        Queue& lead = engine().queue(Lane::lead);
        const Range below{step.begin, A.rows.end};
        if (rows().procs == 1) {
            return kernels.factor_panel(lead, A.part(below, step), pivot_list(step).data);
        }

        const int root = rows().owner(step.begin);
        const std::vector<Share> parts = shares(A, step);
        Transfer transfer;
        if (root != rows().me) {
            lead.copy(A.part(below, step), parts.front().entries);
            transfer.send(root, parts.front().entries.bytes());
            return engine().exchange(Lane::lead, Scope::column, transfer);
        }
        for (const Share& part : parts) {
            if (part.owner != root) transfer.receive(part.owner, part.entries.bytes());
        }
        engine().exchange(Lane::lead, Scope::column, transfer);
        const View<T> whole = packed_view(gathered_.get(), A.rows.end, step.size());
        for (const Share& part : parts) {
            kernels.scatter_rows(lead, part.entries, part.global_rows, whole);
        }
        kernels.factor_panel(lead, whole.row_range(below), pivot_list(step).data);
        for (const Share& part : parts) {
            kernels.gather_rows(lead, whole, part.global_rows, part.entries);
        }
    }

    void complete(const Window<T>& A, Range step) override {
        if (rows().procs == 1) return;
        const int root = rows().owner(step.begin);
        const std::vector<Share> parts = shares(A, step);
        Transfer transfer;
        for (const Share& part : parts) {
            if (root != rows().me) {
                transfer.receive(root, part.entries.bytes());
                transfer.receive(root, pivot_list(step).bytes());
            } else if (part.owner != root) {
                transfer.send(part.owner, part.entries.bytes());
                transfer.send(part.owner, pivot_list(step).bytes());
            }
        }
        engine().exchange(Lane::lead, Scope::column, transfer);
        if (root == rows().me) return;
        Queue& lead = engine().queue(Lane::lead);
        lead.copy(parts.front().entries, A.part({step.begin, A.rows.end}, step));
    }

    /// On the root, every process row's share, its own in place. Elsewhere this rank's, packed.
    std::vector<Share> shares(const Window<T>& A, Range step) const {
        const Range below{step.begin, A.rows.end};
        const bool is_root = rows().owns(step.begin);
        std::vector<Share> found;
        const Index* list = global_rows_.get();
        T* room = packed_.get();
        for (int owner = 0; owner < rows().procs; ++owner) {
            const Range theirs = rows().seen_by(owner).local(below);
            const bool is_mine = owner == rows().me;
            if (is_root && is_mine) {
                found.push_back({owner, list + theirs.begin, A.part(below, step)});
            } else if (is_root || is_mine) {
                found.push_back(
                    {owner, list + theirs.begin, packed_view(room, theirs.size(), step.size())});
                room += packed_size(theirs.size(), step.size());
            }
            list += theirs.end;
        }
        return found;
    }

    Buffer<Index> global_rows_;  ///< Of each process row's local rows, one list after the other.
    Buffer<T> packed_;
    Buffer<T> gathered_;  ///< Indexed by global row.
};

}  // namespace lusolve
