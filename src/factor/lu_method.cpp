#include "factor/lu_method.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "comm/device_matrix.hpp"
#include "grid/bisect.hpp"

namespace lusolve {
namespace {

/// A slab of fewer groups leaves a rank too little update to hide their panels, their transfers and
/// their encoding behind.
Index least_groups_in_a_slab(const Layout& layout) {
    return std::max(4, 2 * layout.cols.procs);
}

Index power_of_two_within(Index limit) {
    return Index(std::bit_floor(std::uint64_t(limit)));
}

/// With the widths that steps may have.
template <class T>
Tuning narrowed(Tuning tuning, Streaming streaming) {
    if (is_complex<T>) tuning.tiers.front().width /= 2;  // as a real product, it is twice as deep
    if (streaming.buffer == 0) return tuning;
    for (Tuning::Tier& tier : tuning.tiers) {
        tier.width = std::min(tier.width, power_of_two_within(streaming.buffer));
    }
    return tuning;
}

/// Of the group that begins with column `first`.
template <class T>
Index group_depth(const Layout& layout, const Tuning& tuning, LuMethod method, Index first) {
    const Tuning::Emulation& least = tuning.emulation<T>();
    const Index unit = std::min(tuning.tiers.back().width, layout.cols.block);
    const Index shallowest = method.update.is_forced ? 2 * unit : least.depth;
    const double side =
        double(layout.cols.size - first) / std::sqrt(layout.rows.procs * layout.cols.procs);
    Index best = unit * std::lround(std::sqrt(least.depth_per_root * side) / double(unit));
    if (const Index slab = method.streaming.slab; slab > 0) {  // so that no thin group ends it
        best = even_piece(round_up(first + 1, slab) - first,
                          std::max(std::min(best, method.update.depth), unit), unit);
    }
    const Index depth = std::min(std::max(best, shallowest), method.update.depth);
    const Index rows = layout.rows.size - first - depth;
    return method.update.is_forced || rows >= least.rows * layout.rows.procs ? depth : 0;
}

/// The deepest products that have a use and for which `fits(method)` holds.
template <class T, class Fits>
LuMethod with_deepest_update(LuMethod method, const Layout& layout, const Tuning& tuning,
                             const Fits& fits) {
    UpdateMethod& update = method.update;
    const Tuning::Emulation& least = tuning.emulation<T>();
    if (!update.is_forced && layout.rows.max_local_size() < least.order) update.depth = 0;
    if (update.depth == 0) return method;

    update.depth = std::min(schedule_for<T>(layout, tuning, method).deepest(), update.depth);
    const Index step = narrowed<T>(tuning, method.streaming).tiers.back().width;
    while (update.depth > 0 && !fits(method)) update.depth -= step;
    if (update.depth < (update.is_forced ? 1 : least.depth)) update.depth = 0;
    return method;
}

/// 0 if there is none.
template <class T>
Index widest_slab(LuMethod method, const Layout& layout, const Tuning& tuning, double room) {
    const Index unit = slab_unit(layout, tuning, method.streaming.buffer);
    const auto fits = [&](Index units) {
        method.streaming.slab = units * unit;
        return workspace_bytes<T>(layout, tuning, method) <= room;
    };
    return unit * last_that(fits, 0, ceil_div(layout.cols.size, unit) + 1);
}

}  // namespace

Index slab_unit(const Layout& layout, const Tuning& tuning, Index buffer) {
    if (layout.cols.procs > 1) return layout.cols.block * layout.cols.procs;
    return std::min({layout.cols.block, tuning.tiers.back().width, power_of_two_within(buffer)});
}

template <class T>
Schedule schedule_for(const Layout& layout, const Tuning& tuning, LuMethod method) {
    const Tuning steps = narrowed<T>(tuning, method.streaming);
    const auto depth = [&](Index left) {
        if (method.update.depth == 0) return Index{0};
        return group_depth<T>(layout, steps, method, layout.cols.size - left);
    };
    return {layout, steps, depth, method.streaming.slab};
}

template <class T>
double workspace_bytes(const Layout& layout, const Tuning& tuning, LuMethod method) {
    const Index n = layout.rows.size;
    const Index rows = layout.rows.max_local_size();
    const Index columns = method.slab_of(layout).cols.max_local_size();
    Index step = 0;
    for (const Tuning::Tier tier : narrowed<T>(tuning, method.streaming).tiers) {
        if (tier.columns_left <= layout.cols.size) step = std::max(step, tier.width);
    }
    step = std::min(step, layout.cols.block);
    const Index depth = std::max(method.update.depth, step);

    Index entries = std::min<Index>(depth, 128) * rows + 2 * depth * std::min<Index>(columns, 128);
    if (layout.cols.procs > 1) entries += 2 * packed_size(rows, depth);  // block columns of L
    if (layout.rows.procs > 1) {  // block rows of U, rows in transit, and gathered panels
        entries += 4 * packed_size(depth, columns) +
                   std::min(n * depth, rows * depth / 16 + (Index{1} << 20) + n) +
                   packed_size(step, 3 * n + 4 * layout.rows.procs + 5 * depth);
    }
    const Index lists = 2 * rows + n + 10 * depth;
    const UpdateShape shape = update_shape<T>(rows, columns, tuning);
    const Layout slab = Layout::whole(rows, method.streaming.slab > 0 ? columns : 0);
    return DeviceMatrix<T>::bytes_needed(slab) + double(entries) * sizeof(T) +
           double(lists * size_of<Index>) +
           (method.update.depth > 0 ? update_bytes<T>(tuning, shape, method.update.depth)
                                    : double(shape.native_scratch));
}

template <class T>
UpdateMethod fit_to_factorization(UpdateMethod wanted, const Layout& layout, const Tuning& tuning,
                                  const std::function<double()>& room) {
    std::optional<double> spare;  // to ask takes a call, which most matrices are too small for
    const auto fits = [&](LuMethod method) {
        if (!spare) spare = room();
        return workspace_bytes<T>(layout, tuning, method) <= *spare;
    };
    return with_deepest_update<T>({wanted}, layout, tuning, fits).update;
}

template <class T>
LuMethod fit_to_streaming(LuMethod wanted, const Layout& layout, const Tuning& tuning,
                          double room) {
    wanted.update.depth = std::min(wanted.update.depth, wanted.streaming.buffer);
    LuMethod method = with_deepest_update<T>(wanted, layout, tuning, [&](LuMethod deep) {
        return widest_slab<T>(deep, layout, tuning, room) >=
               std::min(least_groups_in_a_slab(layout) * deep.update.depth, layout.cols.size);
    });
    const Index unit = slab_unit(layout, tuning, method.streaming.buffer);
    method.streaming.slab =
        even_piece(std::max<Index>(layout.cols.size, 1),
                   std::max(widest_slab<T>(method, layout, tuning, room), unit), unit);
    return method;
}

#define INSTANTIATE(T)                                                                        \
    template Schedule schedule_for<T>(const Layout&, const Tuning&, LuMethod);                \
    template double workspace_bytes<T>(const Layout&, const Tuning&, LuMethod);               \
    template UpdateMethod fit_to_factorization<T>(UpdateMethod, const Layout&, const Tuning&, \
                                                  const std::function<double()>&);            \
    template LuMethod fit_to_streaming<T>(LuMethod, const Layout&, const Tuning&, double);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
