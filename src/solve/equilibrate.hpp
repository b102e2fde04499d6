#pragma once

#include "factor/survey.hpp"
#include "solve/factors.hpp"

namespace lusolve {

/// The powers of two that bring each largest entry into [1, 2), as far as a double reaches.
std::vector<double> normalizers(const std::vector<Sizes>& lines);

std::vector<double> reciprocals(std::vector<double> factors);

struct Equilibration {
    Scaling scaling;
    std::vector<Sizes> columns;  ///< Of R A C.
};

/// Collective. R and C such that the largest entry of each row and column of R A C is near 1
/// (GEEQUB). Rows and columns that are zero or not finite keep their scale. All do, if R would make
/// a column underflow.
template <class T>
Equilibration find_scaling(Engine& engine, const DeviceMatrix<T>& A, const Survey& of_a);

/// Collective. Overwrites A with R A C.
template <class T>
void scale(Engine& engine, const Scaling& scaling, DeviceMatrix<T>& A);

/// Collective. Scales the rows of B, and each column so that it neither overflows nor vanishes, nor
/// would a column of the size `beside` it overflow. Returns the factors that undo the latter.
template <class T>
std::vector<double> scale_right_hand_sides(Engine& engine, const std::vector<double>& rows,
                                           DeviceMatrix<T>& B,
                                           const std::vector<Sizes>& beside = {});

/// Whether the factors of A itself lie within the range of T.
template <class T>
bool can_unscale(const Scaling& scaling, double largest_of_u);

/// Collective. Turns factors of R A C into those of A, with the same pivots. That is exact.
template <class T>
void unscale(Engine& engine, Factors<T>& factors);

}  // namespace lusolve
