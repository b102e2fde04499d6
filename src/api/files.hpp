#pragma once

#include "api/matrix_state.hpp"
#include "grid/factor_details.hpp"

/// The program's files, for matrices of any type. All is collective. In a build without files, it
/// all throws `invalid_input`.
namespace lusolve::detail {

using SharedContext = std::shared_ptr<ContextState>;

/// A new matrix of the file's shape.
MatrixState load_matrix(const SharedContext& context, ScalarType type, const std::string& path,
                        const FileOptions& options);

void load_into(const MatrixState& matrix, const std::string& path, const FileOptions& options);
void save_matrix(const MatrixState& matrix, const std::string& path, const FileOptions& options);

struct SavedFactors {
    MatrixState entries;
    FactorDetails details;
};

ScalarType type_of_factors(const SharedContext& context, const std::string& path);

/// A `block` of 0 is chosen.
SavedFactors load_factors(const SharedContext& context, ScalarType type, const std::string& path,
                          Index block);

/// Only the ranks that compute need the details.
void save_factors(const SavedFactors& factors, const std::string& path);

void save_trace(const SharedContext& context, const std::string& path);

}  // namespace lusolve::detail
