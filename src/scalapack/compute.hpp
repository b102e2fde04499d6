#pragma once

#include "lusolve/context.hpp"
#include "scalapack/call.hpp"

/// The arithmetic of a call whose arguments are right. The functions are collective, and return
/// the first column with a zero pivot, from 1, or 0. After one, B and P?GETRI's A are as they were.
namespace lusolve::scalapack {

/// A failure that left the caller's arrays as they were, so that another way may be tried.
class RecoverableError : public Error {
public:
    explicit RecoverableError(const Error& cause) : Error(cause) {}
};

/// Works on copies in the back end's memory and blocks, and writes to the caller's arrays last.
/// Mixed factors, which only P?GESV may ask for, stay inside: A is left as it was, and IPIV gets
/// entries that are refused if they come back.
int compute_on_copies(Context& context, const Call& call, const Grid& grid, Precision precision,
                      Products products);

/// Works in the caller's arrays. Not for P?GETRI.
int compute_in_place(Context& context, const Call& call, const Grid& grid, Products products);

/// Whether the devices have no room for a copy of A, but can stream it.
bool must_stream(Context& context, const Call& call);

/// Factors A in the caller's arrays, and leaves the solve to the caller unless it `solves`. If only
/// the solve fails, that throws a `RecoverableError`.
int compute_streamed(Context& context, const Call& call, const Grid& grid, Products products,
                     bool solves);

/// Collective. Sets the sub-matrix to NaN.
void invalidate(Context& context, char type, const Submatrix& matrix);

}  // namespace lusolve::scalapack
