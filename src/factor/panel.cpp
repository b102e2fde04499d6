#include "factor/panel.hpp"

#include "comm/staging.hpp"
#include "factor/gathered_panel.hpp"
#include "factor/tournament_panel.hpp"
#include "factor/unpivoted_panel.hpp"

namespace lusolve {

template <class T>
PanelFactorizer<T>::PanelFactorizer(Engine& engine, const Layout& layout, Index widest)
    : engine_(engine),
      layout_(layout),
      pivots_(engine.memory().allocate<Index>(widest + 1, "pivots")) {}

template <class T>
void PanelFactorizer<T>::begin(const Window<T>& A, Range step) {
    if (!layout_.cols.owns(step.begin)) return;
    const Timeline::Span span(engine_.timeline(), Lane::lead, "factor panel", step.begin);
    start(A, step);
}

template <class T>
void PanelFactorizer<T>::finish(const Window<T>& A, Range step) {
    if (layout_.cols.owns(step.begin)) complete(A, step);
    engine_.broadcast(Lane::lead, Scope::row, layout_.cols.owner(step.begin),
                      pivot_list(step).bytes());
}

template <class T>
void PanelFactorizer<T>::await_pivots(Range step, Pivots& pivots) {
    std::vector<Index> list = download(engine_, Lane::lead, pivot_list(step));
    for (Index j = 0; assumed_ != nullptr && j < step.size(); ++j) {
        list[j] = assumed_->rows.at(step.begin + j) - step.begin;
    }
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

template <class T>
std::unique_ptr<PanelFactorizer<T>> make_panel_factorizer(Engine& engine, const Layout& layout,
                                                          Index widest, Pivoting pivoting) {
    if (layout.cols.local_size() > 0 && pivoting == Pivoting::none) {
        return std::make_unique<UnpivotedPanel<T>>(engine, layout, widest);
    }
    // A tournament of one rank is partial pivoting.
    if (layout.cols.local_size() > 0 && pivoting == Pivoting::tournament && layout.rows.procs > 1) {
        return std::make_unique<TournamentPanel<T>>(engine, layout, widest);
    }
    return std::make_unique<GatheredPanel<T>>(engine, layout, widest);
}

#define INSTANTIATE(T)                                                                         \
    template class PanelFactorizer<T>;                                                         \
    template std::unique_ptr<PanelFactorizer<T>> make_panel_factorizer(Engine&, const Layout&, \
                                                                       Index, Pivoting);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
