#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grid/factor_details.hpp"
#include "grid/scalar.hpp"
#include "io/input_file.hpp"

namespace lusolve {

constexpr std::string_view factor_magic = "\x89lusolve";

/// All that precedes the entries in a file of factors. docs/formats.md has the layout.
struct FactorHeader {
    Index n = 0;
    ScalarType type = ScalarType::d;
    FactorDetails details;
    std::vector<std::uint32_t> checksums;  ///< Of each column's entries.
    std::uint32_t fingerprint = 0;  ///< Once read: a checksum that depends on the whole file.

    Index column_bytes() const;
    Index offset_of_column(Index j) const;
    Index file_bytes() const { return offset_of_column(n); }

    /// What no factorization of order n could have in its details. Empty if there is nothing.
    std::string flaw() const;
};

/// Reads and checks the header and the lists, and that the file is as long as they promise.
FactorHeader read_factor_header(const InputFile& file);

/// The bytes before the first column.
std::string format_factor_header(const FactorHeader& header);

/// CRC-32, as in gzip.
std::uint32_t checksum_of(std::span<const std::byte> bytes);

Error damaged_factors(const InputFile& file, std::string_view symptom);

}  // namespace lusolve
