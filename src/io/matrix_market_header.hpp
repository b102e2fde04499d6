#pragma once

#include <cstdint>

#include "io/line_reader.hpp"
#include "io/matrix_header.hpp"

namespace lusolve {

/// The banner and the size line of a Matrix Market file.
struct MatrixMarketHeader {
    enum class Format : std::uint8_t { array, coordinate };
    enum class Field : std::uint8_t { real, complex, pattern };  ///< Integers count as real.
    enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

    MatrixHeader matrix;
    Format format = Format::array;
    Field field = Field::real;
    Symmetry symmetry = Symmetry::general;
    Index entries = 0;  ///< How many lines of data must follow.
};

/// Reads from the beginning of the file to the end of the size line.
MatrixMarketHeader read_matrix_market_header(LineReader& lines);

}  // namespace lusolve
