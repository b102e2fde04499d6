#include "scalapack/blacs.hpp"

#include <algorithm>
#include <cctype>

using lusolve::scalapack::Descriptor;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void blacs_get_(const int* context, const int* what, int* value);
void blacs_gridinfo_(const int* context, int* rows, int* cols, int* row, int* col);
int numroc_(const int* size, const int* block, const int* proc, const int* source,
            const int* procs);
void chk1mat_(const int* rows, const int* rows_position, const int* cols, const int* cols_position,
              const int* ia, const int* ja, const Descriptor* descriptor,
              const int* descriptor_position, int* info);
void pxerbla_(const int* context, const char* routine, const int* argument, std::size_t length);
}
// NOLINTEND(readability-identifier-naming)

namespace lusolve::scalapack {

Grid::Grid(int blacs_context) : context(blacs_context) {
    blacs_gridinfo_(&context, &shape.rows, &shape.cols, &row, &col);
}

// Through BLACS's Fortran interface, since its C one would fill a slot in the program's table of
// system handles.
MPI_Comm Grid::communicator() const {
    const int system_context_of_grid = 10;
    int handle = 0;
    blacs_get_(&context, &system_context_of_grid, &handle);
    return MPI_Comm_f2c(handle);
}

int local_count(int size, int block, int proc, int source, int procs) {
    return numroc_(&size, &block, &proc, &source, &procs);
}

int check_submatrix(const Submatrix& matrix, const Positions& positions, int info) {
    chk1mat_(&matrix.rows, &positions.rows, &matrix.cols, &positions.cols, &matrix.first_row,
             &matrix.first_col, &matrix.whole, &positions.descriptor, &info);
    return info;
}

void report_argument(const Grid& grid, const std::string& routine, int info) {
    std::string name = routine;
    std::ranges::transform(name, name.begin(), [](char c) { return char(std::toupper(c)); });
    const int argument = -info;
    pxerbla_(&grid.context, name.data(), &argument, name.size());
}

}  // namespace lusolve::scalapack
