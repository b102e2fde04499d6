#pragma once

#include <cmath>

#include "grid/index.hpp"

namespace lusolve {

/// A sum in twice the precision of a double: its value is head + tail. Each rounding error of the
/// head is found exactly, and collected in the tail (Ogita, Rump and Oishi's Dot2).
struct Doubled {
    double head = 0;
    double tail = 0;

    LUSOLVE_PORTABLE void add(double x) {
        const double sum = head + x;
        const double taken = sum - head;
        tail += (head - (sum - taken)) + (x - taken);
        head = sum;
    }

    LUSOLVE_PORTABLE void add(Doubled other) {
        tail += other.tail;
        add(other.head);
    }

    /// A plain product might be fused into the addition, which must see it rounded.
    LUSOLVE_PORTABLE void add_product(double a, double b) {
        const double product = fma(a, b, 0.0);
        add({product, fma(a, b, -product)});
    }
};

/// head + tail += x. The head is then the double that is nearest to the sum.
LUSOLVE_PORTABLE inline void add_to(double& head, double& tail, double x) {
    Doubled sum{head, tail};
    sum.add(x);
    Doubled nearest{sum.head};
    nearest.add(sum.tail);
    head = nearest.head;
    tail = nearest.tail;
}

}  // namespace lusolve
