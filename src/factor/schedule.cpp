#include "factor/schedule.hpp"

#include <algorithm>

namespace lusolve {

std::vector<Range> plan_steps(const Layout& layout, const Tuning& tuning) {
    const Index end = std::min(layout.rows.size, layout.cols.size);
    std::vector<Range> steps;
    auto tier = tuning.tiers.begin();
    for (Index first = 0; first < end; first = steps.back().end) {
        while (layout.cols.size - first <= tier->columns_left) ++tier;
        const Index block_end = layout.cols.rest_of_block(first).end;
        const Index width = (first == 0 ? tuning.tiers.back() : *tier).width;
        steps.push_back({first, std::min({(first / width + 1) * width, block_end, end})});
    }
    return steps;
}

Index widest_step(const Layout& layout, const Tuning& tuning) {
    Index widest = 0;
    for (const Range step : plan_steps(layout, tuning)) widest = std::max(widest, step.size());
    return widest;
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
