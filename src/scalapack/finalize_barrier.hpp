#pragma once

#include <mpi.h>

namespace lusolve::scalapack {

/// Holds a rank at the start of MPI_Finalize until every rank of its grids has left them too. Till
/// then one of them may end the job, and Open MPI 4.1's launcher can hang if that happens while a
/// rank is further inside. Nothing waits anywhere else.
class FinalizeBarrier {
public:
    /// Every rank of the grid makes one, before the contexts that MPI_Finalize must close first.
    explicit FinalizeBarrier(MPI_Comm grid);
    FinalizeBarrier(const FinalizeBarrier&) = delete;
    FinalizeBarrier& operator=(const FinalizeBarrier&) = delete;
    ~FinalizeBarrier() { say(); }

private:
    struct Ledger;
    static Ledger& ledger();

    void say();

    MPI_Comm grid_;
};

}  // namespace lusolve::scalapack
