#pragma once

#include <complex>
#include <cstdint>
#include <stdexcept>
#include <string>

/// Marks what the shared library exports.
#define LUSOLVE_API [[gnu::visibility("default")]]

namespace lusolve {

/// Every size, offset and index. Indices count from 0; messages and LAPACK's `info` count from 1.
using Index = std::int64_t;

/// How an operation ended. The values are the program's exit codes.
enum class Status : std::uint8_t {
    ok = 0,
    invalid_input = 2,
    singular = 3,
    inaccurate = 4,
    resource = 5,
    rank_lost = 6,
    interrupted = 7,
    ill_conditioned = 8,
};

/// The one exception that lusolve throws. Its message gives the cause and the offending values.
class LUSOLVE_API Error : public std::runtime_error {
public:
    Error(Status status, const std::string& message)
        : std::runtime_error(message), status_(status) {}

    Status status() const { return status_; }

private:
    Status status_;
};

struct GridShape {
    int rows = 1;
    int cols = 1;

    /// Such as "2x3".
    std::string text() const { return std::to_string(rows) + 'x' + std::to_string(cols); }
    friend bool operator==(GridShape, GridShape) = default;
};

/// What stands for A in A X = B, by LAPACK's letter.
enum class Op : char {
    none = 'n',
    transpose = 't',
    adjoint = 'c',  ///< The conjugate transpose.
};

enum class Precision : std::uint8_t {
    native,  ///< All arithmetic is in the matrix's type.
    mixed,   ///< Single-precision factors from the tensor cores; for double, refined to its
             ///< accuracy.
};

/// How large products are formed.
enum class Products : std::uint8_t {
    automatic,  ///< Emulated on the tensor cores where that is faster and as accurate.
    native,     ///< By BLAS, in the type of the matrix.
    emulated,   ///< For tests: like `automatic`, but at any size, and on the CPU too.
};

enum class Pivoting : std::uint8_t {
    partial,     ///< LAPACK's rule. One rank gathers each panel.
    tournament,  ///< Ranks nominate rows, and only those travel. For grids with many rows.
    none,        ///< For matrices that need none, such as diagonally dominant ones.
};

/// det A = sign exp(log_abs), which as one number would overflow.
struct LogDeterminant {
    std::complex<double> sign = 1;  ///< Of size 1, or 0 for a singular matrix.
    double log_abs = 0;
};

/// How good one refined column of X is.
struct ErrorBounds {
    double forward = 0;   ///< An estimated bound on max |x - exact x| / max |x|.
    double backward = 0;  ///< The least relative change of A's and b's entries that makes x exact.
    int steps = 0;        ///< Corrections that were applied.
};

}  // namespace lusolve
