#pragma once

#include <vector>

#include "comm/device_matrix.hpp"
#include "factor/pivots.hpp"

namespace lusolve {

/// Factors panels with partial pivoting, on the lead lane. The rank with the diagonal block
/// gathers the panel from its process column, factors it alone and sends it back: LAPACK's pivots
/// for two transfers a panel, rather than one a column. For bodies.
template <class T>
class PanelFactorizer {
public:
    PanelFactorizer(Engine& engine, const Layout& layout, Index widest);

    /// Queues the gathering and the factorization of the panel with diagonal block `step`.
    void begin(DeviceMatrix<T>& A, Range step);

    /// Queues the return of the factors into A, and of the pivots to all ranks.
    void finish(DeviceMatrix<T>& A, Range step);

    /// Waits for that, and appends the panel's pivots.
    void await_pivots(Range step, Pivots& pivots);

private:
    /// One process row's share of a panel, on its way to or from the root.
    struct Share {
        int owner;
        const Index* global_rows;
        View<T> entries;
    };

    /// On the root, every process row's share, its own in place. Elsewhere this rank's, packed.
    std::vector<Share> shares(DeviceMatrix<T>& A, Range step) const;

    View<T> gathered(Range step) const;
    View<Index> pivot_list(Range step) const {
        return dense_view(pivots_.get(), step.size() + 1, 1);
    }

    Engine& engine_;
    Layout layout_;
    Buffer<Index> pivots_;
    Buffer<Index> global_rows_;  ///< Of each process row's local rows, one list after the other.
    Buffer<T> packed_;
    Buffer<T> gathered_;  ///< Indexed by global row.
};

}  // namespace lusolve
