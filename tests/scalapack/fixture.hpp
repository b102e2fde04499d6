#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <mpi.h>

#include "grid/layout.hpp"

/// Calls the drop-in and the real ScaLAPACK alike. The scalar type is a letter, chosen at run time.
namespace lusolve::testing {

using Complex = std::complex<double>;

/// A BLACS context. Collective over `comm`, whose ranks need not all be in the grid.
struct BlacsGrid {
    /// `map` lists the ranks of the grid column by column.
    BlacsGrid(MPI_Comm comm, int grid_rows, int grid_cols, std::vector<int> map);
    BlacsGrid(MPI_Comm comm, int grid_rows, int grid_cols, const char* order = "Row");
    BlacsGrid(const BlacsGrid&) = delete;
    BlacsGrid& operator=(const BlacsGrid&) = delete;
    ~BlacsGrid();

    bool has_me() const { return row >= 0; }

    int context;
    int rows = -1;
    int cols = -1;
    int row = -1;
    int col = -1;
};

/// An m by n sub-matrix, and the array around it.
struct Shape {
    int m = 0;
    int n = 0;
    int row_block = 4;
    int col_block = row_block;
    int first_row = 0;  ///< From 0.
    int first_col = 0;
    int source_row = 0;  ///< Modulo the grid.
    int source_col = 0;
    int margin = 0;  ///< Rows and columns beyond the sub-matrix, and spare rows in LLD.
};

/// Random entries, also around the sub-matrix and in the padding. Seed 0 gives zeros.
class Array {
public:
    Array(const BlacsGrid& grid, char scalar, const Shape& shape, int seed = 1);

    /// Replaces each entry of the sub-matrix by `change(i, j, entry)`.
    void transform(const std::function<Complex(Index, Index, Complex)>& change);

    /// Equal up to rounding in the sub-matrix, and bit for bit elsewhere.
    void expect_like(const Array& expected) const;

    /// This rank's entries of the sub-matrix.
    std::vector<Complex> entries() const;

    /// Whether a local row is one of the sub-matrix's first min(m, n).
    bool has_pivot(Index local_row) const;

    /// Of the whole array: LOCr(M_A).
    Index local_rows() const { return layout_.rows.local_size(); }

    char type;
    int m;
    int n;
    int ia;
    int ja;
    std::array<int, 9> descriptor;
    std::vector<std::byte> bytes;

private:
    bool is_inside(Index at) const;
    Index count() const;

    Layout layout_;
    Index ld_;
};

enum DescriptorEntry : std::uint8_t { dtype, ctxt, rows, cols, mb, nb, rsrc, csrc, lld };

int scalar_size(char type);
Complex load(char type, const std::vector<std::byte>& bytes, Index at);

/// IPIV, and as much again as ScaLAPACK's routines use as scratch. All is `unwritten` at first.
using Ipiv = std::vector<int>;
constexpr int unwritten = -77;
Ipiv make_ipiv(const Array& A);

/// The workspace of P?GETRI.
struct Workspace {
    int lwork = 1 << 14;
    int liwork = 1 << 14;
    Complex first_work = unwritten;  ///< WORK(1) and IWORK(1) afterwards.
    int first_iwork = unwritten;
};

/// One implementation of the routines. Each returns INFO.
class Library {
public:
    /// What this program gets by link order. Throws unless that is the drop-in.
    static Library ours();
    static Library real();

    int getrf(Array& A, Ipiv& ipiv) const;
    int getrs(const char* trans, Array& LU, Ipiv& ipiv, Array& B) const;
    int gesv(Array& A, Ipiv& ipiv, Array& B) const;
    int getri(Array& LU, Ipiv& ipiv, Workspace& workspace) const;
    int getri(Array& LU, Ipiv& ipiv) const;

private:
    explicit Library(void* handle) : handle_(handle) {}

    template <class... Arguments>
    void call(char type, const char* routine, Arguments... arguments) const;

    void* handle_;
};

/// What PXERBLA was told since the last time, such as "PDGETRF 4;".
std::string take_complaints();

}  // namespace lusolve::testing
