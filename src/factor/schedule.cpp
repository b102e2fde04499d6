#include "factor/schedule.hpp"

#include <algorithm>

namespace lusolve {

Schedule::Schedule(const Layout& layout, const Tuning& tuning, const GroupDepth& depth,
                   Index slab) {
    const Index end = std::min(layout.rows.size, layout.cols.size);
    auto tier = tuning.tiers.begin();
    for (Index first = 0; first < end;) {
        const Index deep = depth && first > 0 ? depth(layout.cols.size - first) : 0;
        const Index cut = slab > 0 ? std::min(round_up(first + 1, slab), end) : end;
        const Index limit = deep > 0 ? std::min(first + deep, cut) : cut;
        std::vector<Range>& steps = groups.emplace_back().steps;
        for (; steps.empty() || (deep > 0 && first < limit); first = steps.back().end) {
            while (layout.cols.size - first <= tier->columns_left) ++tier;
            const Index block_end = layout.cols.rest_of_block(first).end;
            const Index width = (first == 0 ? tuning.tiers.back() : *tier).width;
            steps.push_back({first, std::min({(first / width + 1) * width, block_end, limit})});
        }
    }
}

std::span<const Group> Schedule::groups_in(Range columns) const {
    const auto first_from = [&](Index column) {
        return std::ranges::lower_bound(groups, column, {},
                                        [](const Group& group) { return group.columns().begin; });
    };
    return {first_from(columns.begin), first_from(columns.end)};
}

Index Schedule::widest_step() const {
    Index widest = 0;
    for (const Group& group : groups) {
        widest = std::max(widest, std::ranges::max(group.steps, {}, &Range::size).size());
    }
    return widest;
}

Index Schedule::deepest() const {
    return std::max(widest_step(), deepest_of_several());
}

Index Schedule::deepest_of_several() const {
    Index deepest = 0;
    for (const Group& group : groups) {
        if (group.steps.size() > 1) deepest = std::max(deepest, group.columns().size());
    }
    return deepest;
}

std::vector<Range> plan_strips(Range trailing, const Tuning& tuning) {
    // Cuts lie at 1/2, 3/4, 7/8, ... of the way to the end.
    std::vector<Range> strips;
    Index first = trailing.begin;
    for (Index left = trailing.end / 2; left >= tuning.min_strip && strips.size() < 2; left /= 2) {
        const Index cut = (trailing.end - left) / tuning.min_strip * tuning.min_strip;
        if (cut <= first) continue;
        strips.push_back({first, cut});
        first = cut;
    }
    if (first < trailing.end) strips.push_back({first, trailing.end});
    return strips;
}

}  // namespace lusolve
