#pragma once

#include "comm/collectives.hpp"
#include "factor/panel.hpp"

namespace lusolve {

/// Collective over the process column. Completes a panel whose diagonal block holds its factors
/// already: L21 = A21 inverse(U11). Every rank divides by the same bits, as stability demands.
/// `diagonal` has room for that block, and `scratch` for the transpose of this rank's A21.
template <class T>
void solve_below_diagonal(Engine& engine, const Window<T>& A, Range step, T* diagonal, T* scratch) {
    const Axis& rows = A.layout.rows;
    const View<T> own =
        rows.owns(step.begin) ? A.part(step, step) : View<T>{nullptr, step.size(), step.size()};
    const View<const T> U11 =
        share(engine, Lane::lead, Scope::column, rows.owner(step.begin), own, diagonal);
    const View<T> A21 = A.part({step.end, A.rows.end}, step);
    const View<T> flipped = packed_view(scratch, A21.cols, A21.rows);
    Kernels<T>& kernels = engine.kernels<T>();
    Queue& lead = engine.queue(Lane::lead);
    kernels.transpose(lead, A21, flipped);
    kernels.solve_triangle(lead, Triangle::upper, {U11, Op::transpose}, flipped);
    kernels.transpose(lead, flipped, A21);
}

/// No pivoting. The root factors the diagonal block, and only that travels.
template <class T>
class UnpivotedPanel final : public PanelFactorizer<T> {
public:
    UnpivotedPanel(Engine& on, const Layout& layout, Index widest)
        : PanelFactorizer<T>(on, layout, widest) {
        if (rows().procs == 1) return;
        diagonal_ = on.memory().allocate<T>(packed_size(widest, widest), "a panel");
        scratch_ = on.memory().allocate<T>(packed_size(widest, rows().local_size()), "a panel");
    }

private:
    using PanelFactorizer<T>::engine;
    using PanelFactorizer<T>::pivot_list;
    using PanelFactorizer<T>::rows;

    void start(const Window<T>& A, Range step) override {
        if (!rows().owns(step.begin)) return;
        const Range part = rows().procs == 1 ? Range{step.begin, A.rows.end} : step;
        engine().template kernels<T>().factor_unpivoted(engine().queue(Lane::lead),
                                                        A.part(part, step), pivot_list(step).data);
    }

    void complete(const Window<T>& A, Range step) override {
        if (rows().procs == 1) return;
        engine().broadcast(Lane::lead, Scope::column, rows().owner(step.begin),
                           pivot_list(step).bytes());
        solve_below_diagonal(engine(), A, step, diagonal_.get(), scratch_.get());
    }

    Buffer<T> diagonal_;
    Buffer<T> scratch_;
};

}  // namespace lusolve
