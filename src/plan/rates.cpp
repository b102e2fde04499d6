#include "plan/rates.hpp"

#include <algorithm>

namespace lusolve::plan {
namespace {

double beyond_measured(double width) {
    return std::max(width - Rates::width, 0.0);
}

}  // namespace

Cost Curve::at(double size) const {
    const auto above = std::ranges::lower_bound(points, size, {}, &Point::size);
    if (above == points.begin()) return above->cost;
    const Point& below = *std::prev(above);
    if (above == points.end()) return below.cost * (size / below.size);
    const double way = (size - below.size) / (above->size - below.size);
    return below.cost * (1 - way) + above->cost * way;
}

Cost Rates::product(double m, double n, double depth) const {
    return depth > 0 ? products.at(depth) * (m * n * 1e-9) : Cost{};
}

Cost Rates::emulated_product(double m, double n, double depth) const {
    return emulated.at(depth) * (m * n * 1e-9);
}

Cost Rates::panel(double rows, double columns) const {
    return panels.at(rows) * columns + product(rows, beyond_measured(columns) / 2, columns);
}

Cost Rates::triangle(double order, double columns) const {
    return triangles.at(columns) * order + product(beyond_measured(order) / 2, columns, order);
}

Cost Rates::move(double rows, double columns) const {
    if (rows >= many_rows) return shuffles.at(rows) * columns;
    const double narrowest = swaps.points.front().size;
    return swaps.at(columns) * (rows * std::min(columns / narrowest, 1.0));
}

}  // namespace lusolve::plan
