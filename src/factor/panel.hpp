#pragma once

#include <memory>
#include <vector>

#include "comm/engine.hpp"
#include "factor/pivots.hpp"
#include "grid/window.hpp"

namespace lusolve {

/// Factors panels within their process columns, on the lead lane. Each rule of pivoting has its own
/// way. The rank with the diagonal block is the root. For bodies.
template <class T>
class PanelFactorizer {
public:
    PanelFactorizer(Engine& engine, const Layout& layout, Index widest);
    PanelFactorizer(const PanelFactorizer&) = delete;
    PanelFactorizer& operator=(const PanelFactorizer&) = delete;
    virtual ~PanelFactorizer() = default;

    /// See `EliminationOptions::assumed_pivots`.
    void assume(const Pivots* pivots) { assumed_ = pivots; }

    /// Queues what can be queued without waiting, for the panel with diagonal block `step`.
    void begin(const Window<T>& A, Range step);

    /// Queues the rest, which leaves the factors in A, and brings the pivots to all ranks.
    void finish(const Window<T>& A, Range step);

    /// Waits for the panel's pivots, and appends them.
    void await_pivots(Range step, Pivots& pivots);

protected:
    /// The two halves of the work, in the panel's process column. The second leaves `pivot_list`
    /// on all its ranks.
    virtual void start(const Window<T>& A, Range step) = 0;
    virtual void complete(const Window<T>& A, Range step) = 0;

    Engine& engine() const { return engine_; }
    const Axis& rows() const { return layout_.rows; }

    /// As `Kernels::factor_panel` writes it: counted from the top of the panel, with `info` last.
    View<Index> pivot_list(Range step) const {
        return dense_view(pivots_.get(), step.size() + 1, 1);
    }

private:
    Engine& engine_;
    Layout layout_;
    Buffer<Index> pivots_;
    const Pivots* assumed_ = nullptr;
};

template <class T>
std::unique_ptr<PanelFactorizer<T>> make_panel_factorizer(Engine& engine, const Layout& layout,
                                                          Index widest, Pivoting pivoting);

}  // namespace lusolve
