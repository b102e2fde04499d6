#pragma once

#include <mpi.h>

namespace lusolve::scalapack {

/// Holds a rank at the start of MPI_Finalize until every rank of its grids has left them too. Till
/// then one of them may end the job, and Open MPI 4.1's launcher can hang if that happens while a
/// rank is further inside. Nothing waits anywhere else.
class Farewell {
public:
    /// Every rank of the grid makes one, before the contexts that MPI_Finalize must close first.
    explicit Farewell(MPI_Comm grid);
    Farewell(const Farewell&) = delete;
    Farewell& operator=(const Farewell&) = delete;
    ~Farewell() { say(); }

private:
    struct Ledger;
    static Ledger& ledger();

    void say();

    MPI_Comm grid_;
};

}  // namespace lusolve::scalapack
