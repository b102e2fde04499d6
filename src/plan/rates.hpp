#pragma once

#include <vector>

#include "grid/index.hpp"

namespace lusolve::plan {

/// The seconds that some work takes.
struct Cost {
    double alone = 0;
    double beside = 0;  ///< While an update runs on the same device.
    double toll = 0;    ///< By how much it then delays that update.

    /// Of work that fills the device.
    static Cost full(double seconds) { return {seconds, seconds, seconds}; }

    Cost operator+(Cost c) const { return {alone + c.alone, beside + c.beside, toll + c.toll}; }
    Cost operator*(double times) const { return {alone * times, beside * times, toll * times}; }
};

/// A kernel's cost at some sizes, from the smallest up.
struct Curve {
    struct Point {
        double size;
        Cost cost;
    };

    /// Linear between the points, constant below them, and in proportion to the size beyond them.
    Cost at(double size) const;

    std::vector<Point> points;
};

/// What one device's kernels take in one type, and so what they would take for any shape.
struct Rates {
    /// The width of the panels and triangles that are measured. The extra work of wider ones is all
    /// in products.
    static constexpr Index width = 512;

    /// From this many rows on, a permutation is dense enough to stream.
    static constexpr Index many_rows = 8192;

    Curve products;   ///< For 10^9 entries of C, by depth.
    Curve emulated;   ///< The same from encoded operands. Empty where that is no faster.
    Curve panels;     ///< For one column, by rows.
    Curve triangles;  ///< For one row, by the columns of B.
    Curve swaps;      ///< For one of a few rows that move, by columns.
    Curve shuffles;   ///< For one column in which all rows move, by rows.

    Cost product(double m, double n, double depth) const;
    Cost emulated_product(double m, double n, double depth) const;
    Cost panel(double rows, double columns) const;
    Cost triangle(double order, double columns) const;
    Cost move(double rows, double columns) const;
};

}  // namespace lusolve::plan
