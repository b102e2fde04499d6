#include "factor/column_shuffle.hpp"

#include <algorithm>

#include "comm/block_stream.hpp"

namespace lusolve {
namespace {

constexpr Index pairs_at_once = 64;

std::vector<Index> random_order(Index n) {
    std::vector<Index> order(n);
    std::iota(order.begin(), order.end(), Index{0});
    std::ranges::sort(order, {},
                      [](Index j) { return std::pair(Generator{}.entry(j, -1, 0, 0), j); });
    return order;
}

/// Swaps columns[0] with columns[1], and so on. `buffer` has a column for each of them.
template <class T>
void swap_pairs(Engine& engine, DeviceMatrix<T>& A, std::span<const Index> columns,
                View<T> buffer) {
    const Axis& cols = A.layout().cols;
    const auto slot = [&](Index k) { return buffer.column_range({k, k + 1}); };
    const auto column_in = [&](Index k, View<T> place) {
        const Range column{columns[k], columns[k] + 1};
        return Window<T>{
            A.layout(), {0, A.rows()}, column, place.column_range({0, cols.local(column).size()})};
    };
    Transfer transfer;
    for (Index k = 0; k < std::ssize(columns); ++k) {
        copy_block(engine, A, column_in(k, slot(k)));
        if (!cols.owns(columns[k])) continue;
        const int peer = cols.owner(columns[k ^ 1]);
        if (peer == cols.me) continue;
        transfer.send(peer, slot(k).bytes());
        transfer.receive(peer, slot(k ^ 1).bytes());
    }
    engine.exchange(Lane::lead, Scope::row, transfer);
    for (Index k = 0; k < std::ssize(columns); ++k) {
        copy_block(engine, column_in(k, slot(k ^ 1)), A);
    }
    engine.synchronize();
}

}  // namespace

template <class T>
Pivots shuffle_columns(Engine& engine, DeviceMatrix<T>& A) {
    return engine.call(signature_for<T>("shuffling the columns").with("A", A.layout()), [&] {
        const std::vector<Index> order = random_order(A.cols());
        const Range paired{0, A.cols() / 2 * 2};
        const Index rows = A.layout().rows.local_size();
        const Index slots = 2 * std::clamp<Index>(A.cols() / 128, 1, pairs_at_once);
        const auto buffer = engine.memory().allocate<T>(rows * slots, "shuffling the columns");
        for_each_piece(paired, slots, [&](Range some) {
            swap_pairs(engine, A, std::span(order).subspan(some.begin, some.size()),
                       dense_view(buffer.get(), rows, slots));
        });

        Pivots swaps{std::vector<Index>(A.cols())};
        std::iota(swaps.rows.begin(), swaps.rows.end(), Index{0});
        for (Index k = 0; k < paired.end; k += 2) {
            swaps.rows[std::min(order[k], order[k + 1])] = std::max(order[k], order[k + 1]);
        }
        return swaps;
    });
}

#define INSTANTIATE(T) template Pivots shuffle_columns(Engine&, DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
