#include "comm/redistribute/spread.hpp"

namespace lusolve {

Index Stretch::most_held() const {
    Index most = 0;
    for (int proc = 0; proc < axis.procs; ++proc) {
        most = std::max(most, axis.seen_by(proc).local(range).size());
    }
    return most;
}

std::optional<Axis> Stretch::as_axis() const {
    if (axis.procs > 1 && range.begin % axis.block != 0) return std::nullopt;
    return Axis{size(), axis.block, axis.procs, owner(0), axis.me};
}

bool Stretch::is_dealt_like(const Stretch& other) const {
    if (size() != other.size() || axis.procs != other.axis.procs) return false;
    return axis.procs == 1 || (axis.block == other.axis.block && owner(0) == other.owner(0) &&
                               range.begin % axis.block == other.range.begin % axis.block);
}

View<std::byte> Spread::held() const {
    const auto [top, bottom] = rows.held();
    const auto [left, right] = cols.held();
    const View<std::byte> whole{.data = array, .ld = ld * entry_bytes};
    return whole.block({(top - first_row) * entry_bytes, (bottom - first_row) * entry_bytes},
                       {left - first_col, right - first_col});
}

Spread spread_of(const ProcessGrid& grid, const Layout& layout, Index entry_bytes) {
    return {grid,
            {layout.rows, {0, layout.rows.size}},
            {layout.cols, {0, layout.cols.size}},
            entry_bytes};
}

}  // namespace lusolve
