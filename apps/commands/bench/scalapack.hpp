#pragma once

#include <array>
#include <vector>

#include <mpi.h>

#include "comm/device_matrix.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int Csys2blacs_handle(MPI_Comm);
void Cfree_blacs_system_handle(int);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridexit(int context);

using Getrf = void(const int* m, const int* n, void* A, const int* ia, const int* ja,
                   const int* desc_a, int* pivots, int* info);
using Getrs = void(const char* trans, const int* n, const int* nrhs, const void* A, const int* ia,
                   const int* ja, const int* desc_a, const int* pivots, void* B, const int* ib,
                   const int* jb, const int* desc_b, int* info, std::size_t trans_length);
Getrf psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_;
Getrs psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_;
}
// NOLINTEND(readability-identifier-naming)

namespace lusolve::bench {

/// ScaLAPACK's LU on matrices in host memory. All is collective, on the thread that calls MPI.
class Scalapack {
public:
    struct Factors {
        std::vector<int> pivots;  ///< For each local row, a global row, from 1.
        int info = 0;
    };

    Scalapack(MPI_Comm comm, GridShape grid) : handle_(Csys2blacs_handle(comm)), grid_(handle_) {
        Cblacs_gridinit(&grid_, "Column", grid.rows, grid.cols);
    }
    Scalapack(const Scalapack&) = delete;
    Scalapack& operator=(const Scalapack&) = delete;
    ~Scalapack() {
        Cblacs_gridexit(grid_);
        Cfree_blacs_system_handle(handle_);
    }

    template <class T>
    Factors factor(DeviceMatrix<T>& A) const {
        const int m = narrow(A.rows());
        const int n = narrow(A.cols());
        Factors factors{std::vector<int>(A.local().rows + A.layout().rows.block)};
        pick<T>(psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_)(&m, &n, A.local().data, &first, &first,
                                                        descriptor(A).data(), factors.pivots.data(),
                                                        &factors.info);
        return factors;
    }

    template <class T>
    void solve(const DeviceMatrix<T>& LU, const Factors& factors, DeviceMatrix<T>& B) const {
        const int n = narrow(B.rows());
        const int nrhs = narrow(B.cols());
        int info = 0;
        pick<T>(psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_)(
            "N", &n, &nrhs, LU.local().data, &first, &first, descriptor(LU).data(),
            factors.pivots.data(), B.local().data, &first, &first, descriptor(B).data(), &info, 1);
        if (info != 0) throw failure(Status::invalid_input, "P?GETRS refused argument {}", -info);
    }

private:
    static constexpr int first = 1;

    template <class T>
    std::array<int, 9> descriptor(const DeviceMatrix<T>& A) const {
        const auto& [rows, cols] = A.layout();
        return {1,
                grid_,
                narrow(rows.size),
                narrow(cols.size),
                narrow(rows.block),
                narrow(cols.block),
                rows.source,
                cols.source,
                narrow(A.local().ld)};
    }

    int handle_;
    int grid_;
};

}  // namespace lusolve::bench
