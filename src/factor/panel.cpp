#include "factor/panel.hpp"

#include "comm/collectives.hpp"
#include "comm/staging.hpp"

namespace lusolve {

template <class T>
PanelFactorizer<T>::PanelFactorizer(Engine& engine, const Layout& layout, Index widest)
    : engine_(engine),
      layout_(layout),
      pivots_(engine.memory().allocate<Index>(widest + 1, "pivots")) {
    const Axis& rows = layout.rows;
    if (rows.procs == 1 || layout.cols.local_size() == 0) return;

    std::vector<Index> global_rows;
    Index packed = 0;
    for (int owner = 0; owner < rows.procs; ++owner) {
        const Axis theirs = rows.seen_by(owner);
        for (Index i = 0; i < theirs.local_size(); ++i) global_rows.push_back(theirs.global(i));
        if (owner != rows.me) packed += packed_size(theirs.local_size(), widest);
    }
    Memory& memory = engine.memory();
    global_rows_ = memory.allocate<Index>(rows.size, "row lists");
    packed_ =
        memory.allocate<T>(std::max(packed, packed_size(rows.local_size(), widest)), "a panel");
    gathered_ = memory.allocate<T>(packed_size(rows.size, widest), "a panel");
    upload(engine, Lane::lead, global_rows, global_rows_.get());
}

template <class T>
View<T> PanelFactorizer<T>::gathered(Range step) const {
    return packed_view(gathered_.get(), layout_.rows.size, step.size());
}

template <class T>
auto PanelFactorizer<T>::shares(DeviceMatrix<T>& A, Range step) const -> std::vector<Share> {
    const Range below{step.begin, A.rows()};
    const bool is_root = layout_.rows.owns(step.begin);
    std::vector<Share> found;
    const Index* list = global_rows_.get();
    T* room = packed_.get();
    for (int owner = 0; owner < layout_.rows.procs; ++owner) {
        const Range rows = layout_.rows.seen_by(owner).local(below);
        const bool is_mine = owner == layout_.rows.me;
        if (is_root && is_mine) {
            found.push_back({owner, list + rows.begin, A.part(below, step)});
        } else if (is_root || is_mine) {
            found.push_back(
                {owner, list + rows.begin, packed_view(room, rows.size(), step.size())});
            room += packed_size(rows.size(), step.size());
        }
        list += rows.end;
    }
    return found;
}

template <class T>
void PanelFactorizer<T>::begin(DeviceMatrix<T>& A, Range step) {
    if (!layout_.cols.owns(step.begin)) return;
    const Timeline::Span span(engine_.timeline(), Lane::lead, "factor panel", step.begin);
    Kernels<T>& kernels = engine_.kernels<T>();
    Queue& lead = engine_.queue(Lane::lead);
    const Range below{step.begin, A.rows()};
    if (layout_.rows.procs == 1) {
        return kernels.factor_panel(lead, A.part(below, step), pivots_.get());
    }

    const int root = layout_.rows.owner(step.begin);
    const std::vector<Share> parts = shares(A, step);
    Transfer transfer;
    if (root != layout_.rows.me) {
        lead.copy(A.part(below, step), parts.front().entries);
        transfer.send(root, parts.front().entries.bytes());
        return engine_.exchange(Lane::lead, Scope::column, transfer);
    }
    for (const Share& part : parts) {
        if (part.owner != root) transfer.receive(part.owner, part.entries.bytes());
    }
    engine_.exchange(Lane::lead, Scope::column, transfer);
    for (const Share& part : parts) {
        kernels.scatter_rows(lead, part.entries, part.global_rows, gathered(step));
    }
    kernels.factor_panel(lead, gathered(step).row_range(below), pivots_.get());
    for (const Share& part : parts) {
        kernels.gather_rows(lead, gathered(step), part.global_rows, part.entries);
    }
}

template <class T>
void PanelFactorizer<T>::finish(DeviceMatrix<T>& A, Range step) {
    const int root = layout_.rows.owner(step.begin);
    if (layout_.rows.procs > 1 && layout_.cols.owns(step.begin)) {
        const std::vector<Share> parts = shares(A, step);
        Transfer transfer;
        for (const Share& part : parts) {
            if (root != layout_.rows.me) {
                transfer.receive(root, part.entries.bytes());
                transfer.receive(root, pivot_list(step).bytes());
            } else if (part.owner != root) {
                transfer.send(part.owner, part.entries.bytes());
                transfer.send(part.owner, pivot_list(step).bytes());
            }
        }
        engine_.exchange(Lane::lead, Scope::column, transfer);
        if (root != layout_.rows.me) {
            engine_.queue(Lane::lead)
                .copy(parts.front().entries, A.part({step.begin, A.rows()}, step));
        }
    }
    engine_.broadcast(Lane::lead, Scope::row, layout_.cols.owner(step.begin),
                      pivot_list(step).bytes());
}

template <class T>
void PanelFactorizer<T>::await_pivots(Range step, Pivots& pivots) {
    const std::vector<Index> list = download(engine_, Lane::lead, pivot_list(step));
    for (Index j = 0; j < step.size(); ++j) {
        if (!Range{j, layout_.rows.size - step.begin}.contains(list[j])) {
            throw failure(Status::resource,
                          "the pivot of column {} is not a row below it: memory or a transfer is "
                          "corrupt",
                          step.begin + j + 1);
        }
        pivots.rows.push_back(step.begin + list[j]);
    }
    if (pivots.info == 0 && list.back() != 0) pivots.info = step.begin + list.back();
}

#define INSTANTIATE(T) template class PanelFactorizer<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
