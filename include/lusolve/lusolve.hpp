#pragma once

/// Dense LU over MPI, on GPUs or CPUs, for float, double and their std::complex types.
///
///     lusolve::Context context(MPI_COMM_WORLD);
///     lusolve::Matrix<double> A(context, n, n), X(context, n, 1);
///     A.fill([](auto i, auto j) { return entry(i, j); });
///     X.scatter(b.data(), n);
///     int digits = lusolve::solve(A, X).digits;
///     X.gather(x.data(), n);
///
/// A collective function must be called by all ranks of the context, in the same order and with
/// the same arguments, addresses and leading dimensions aside. It then returns on all of them, or
/// throws the same Error on all of them. All other functions are local, destructors included.
///
/// One thread at a time may use a context and what was made from it, and that thread calls MPI.
/// Callbacks run on that thread too, unless others are asked for, and must call neither lusolve nor
/// MPI. A rank is silent while it is in one, so each must return within the timeout.

#include "lusolve/checked_lu.hpp"
#include "lusolve/context.hpp"
#include "lusolve/hardware.hpp"
#include "lusolve/lu.hpp"
#include "lusolve/matrix.hpp"
#include "lusolve/products.hpp"
#include "lusolve/solve.hpp"
#include "lusolve/types.hpp"
