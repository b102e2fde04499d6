// Stands in for files.cpp in a build without files.
#include "api/files.hpp"

namespace lusolve::detail {
namespace {

Error files_are_missing(const std::string& path) {
    return failure(Status::invalid_input,
                   "{}: this lusolve was built without files; build it with -DLUSOLVE_FILES=ON",
                   path);
}

}  // namespace

MatrixState load_matrix(const SharedContext&, ScalarType, const std::string& path,
                        const FileOptions&) {
    throw files_are_missing(path);
}

void load_into(const MatrixState&, const std::string& path, const FileOptions&) {
    throw files_are_missing(path);
}

void save_matrix(const MatrixState&, const std::string& path, const FileOptions&) {
    throw files_are_missing(path);
}

ScalarType type_of_factors(const SharedContext&, const std::string& path) {
    throw files_are_missing(path);
}

SavedFactors load_factors(const SharedContext&, ScalarType, const std::string& path, Index) {
    throw files_are_missing(path);
}

void save_factors(const SavedFactors&, const std::string& path) {
    throw files_are_missing(path);
}

void save_trace(const SharedContext&, const std::string& path) {
    throw files_are_missing(path);
}

}  // namespace lusolve::detail
