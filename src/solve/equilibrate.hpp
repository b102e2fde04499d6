#pragma once

#include "factor/survey.hpp"
#include "solve/factors.hpp"

namespace lusolve {

struct Equilibration {
    Scaling scaling;
    std::vector<Sizes> columns;  ///< Of R A C.
};

/// Collective. R and C such that the largest entry of each row and column of R A C is near 1
/// (GEEQUB). Rows and columns that are zero or not finite keep their scale. All do, if R would make
/// a column underflow.
template <class T>
Equilibration find_scaling(Engine& engine, const DeviceMatrix<T>& A, const Survey& of_a);

template <class T>
Scaling find_scaling(Engine& engine, const DeviceMatrix<T>& A) {
    return find_scaling(engine, A, survey(engine, A)).scaling;
}

/// Collective. Overwrites A with R A C.
template <class T>
void scale(Engine& engine, const Scaling& scaling, DeviceMatrix<T>& A);

/// Collective. Scales the rows of B, and each column so that it neither overflows nor vanishes.
/// Returns the factors that undo the latter.
template <class T>
std::vector<double> scale_right_hand_sides(Engine& engine, const std::vector<double>& rows,
                                           DeviceMatrix<T>& B);

}  // namespace lusolve
