#pragma once

#include <string>

#include <mpi.h>

#include "lusolve/types.hpp"

/// What the drop-in takes from the program's own ScaLAPACK. Nothing here communicates.
namespace lusolve::scalapack {

/// The nine integers of an array descriptor, in their order.
struct Descriptor {
    int type;
    int context;
    int rows;
    int cols;
    int row_block;
    int col_block;
    int source_row;
    int source_col;
    int ld;
};

/// `rows` x `cols` entries of a distributed array.
struct Submatrix {
    int rows;
    int cols;
    void* local;    ///< This rank's part of the whole array.
    int first_row;  ///< From 1: IA.
    int first_col;
    Descriptor whole;
};

/// Where a sub-matrix's arguments stand in a routine's list, from 1. IA and JA precede
/// `descriptor`.
struct Positions {
    int rows;
    int cols;
    int descriptor;
};

/// A BLACS context, as this rank sees it.
struct Grid {
    explicit Grid(int blacs_context);

    bool has_this_rank() const { return shape.rows > 0; }
    int rank() const { return row * shape.cols + col; }

    /// The grid's ranks. BLACS frees it in BLACS_GRIDEXIT.
    MPI_Comm communicator() const;

    int context;
    GridShape shape;
    int row = -1;
    int col = -1;
};

/// How many of `size` indices process `proc` holds (NUMROC).
int local_count(int size, int block, int proc, int source, int procs);

/// CHK1MAT: returns the earlier of `info` and this rank's objection to the sub-matrix.
int check_submatrix(const Submatrix& matrix, const Positions& positions, int info);

/// PXERBLA, which a program may have replaced.
void report_argument(const Grid& grid, const std::string& routine, int info);

}  // namespace lusolve::scalapack
