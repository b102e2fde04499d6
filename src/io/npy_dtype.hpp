#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "grid/index.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// How a file stores one number, in NumPy's terms.
struct NpyDtype {
    char kind = 'f';       ///< NumPy's letter: b, i, u, f or c.
    Index size = 8;        ///< In bytes.
    bool swapped = false;  ///< The byte order is not this machine's.

    /// The dtype whose bytes are those of T in memory.
    template <class T>
    static constexpr NpyDtype of() {
        return {is_complex<T> ? 'c' : 'f', size_of<T>};
    }

    static NpyDtype of(ScalarType type) {
        return with_scalar(type, []<class T>(T) { return of<T>(); });
    }

    /// From NumPy's spelling, such as "<f8". Empty unless `decode` can convert it.
    static std::optional<NpyDtype> parse(std::string_view descr);

    std::string descr() const;
    ScalarType natural_type() const;

    friend bool operator==(NpyDtype, NpyDtype) = default;
};

/// Converts `count` stored numbers to T, which must be complex if they are. Stops at a finite
/// number that overflows T, and returns how many it converted before that.
template <class T>
Index decode(NpyDtype dtype, const std::byte* stored, Index count, T* values);

/// The same for real numbers that become the imaginary parts of complex `values`.
template <class T>
Index decode_imaginary(NpyDtype dtype, const std::byte* stored, Index count, T* values);

}  // namespace lusolve
