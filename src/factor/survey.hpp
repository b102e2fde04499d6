#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "comm/device_matrix.hpp"

namespace lusolve {

/// Whether every entry of those rows or columns is finite.
bool all_finite(const std::vector<Sizes>& lines);

/// Where a sum of finite entries overflows, the largest double: a lower bound.
double largest_sum(const std::vector<Sizes>& lines);

double largest_entry(const std::vector<Sizes>& lines);

/// What a scan of a matrix finds, the same on every rank.
struct Survey {
    struct Position {
        Index row;
        Index col;
    };

    std::vector<Sizes> rows;
    std::vector<Sizes> columns;
    std::optional<Position> not_finite;  ///< The first such entry, going down the columns.

    double infinity_norm() const { return largest_sum(rows); }
    double one_norm() const { return largest_sum(columns); }
};

/// Collective.
template <class T>
Survey survey(Engine& engine, const DeviceMatrix<T>& A);

/// Collective. Half of that work each: the rows or the columns, after scaling the others.
template <class T>
std::vector<Sizes> survey_rows(Engine& engine, const DeviceMatrix<T>& A,
                               const std::vector<double>& column_scales = {});

template <class T>
std::vector<Sizes> survey_columns(Engine& engine, const DeviceMatrix<T>& A,
                                  const std::vector<double>& row_scales = {});

/// For bodies. For each local column, the local row at which U ends and L begins.
Buffer<Index> upload_diagonal(Engine& engine, const Layout& LU);

/// Collective. The size of U's largest entry.
template <class T>
double largest_of_u(Engine& engine, const DeviceMatrix<T>& LU);

/// Throws `invalid_input`, naming the entry, if the matrix called `name` has a NaN or an infinity.
void require_finite(const Survey& survey, std::string_view name);

/// The pre-check. As `require_finite`; then throws `singular`, naming a zero row or column.
/// Elimination itself would meet a zero row only at its last pivot.
void precheck(const Survey& survey, std::string_view name);

}  // namespace lusolve
