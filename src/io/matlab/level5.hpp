#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/members.hpp"

/// MathWorks' "Level 5 MAT-file format", which `save` writes up to -v7.
///
/// matio is not used to read it: it returns wrong numbers for a truncated or damaged variable, and
/// decompresses from the start for each piece of one.
namespace lusolve::level5 {

/// Text, and then two bytes of version and two that show the byte order.
constexpr Index header_bytes = 128;

/// An element is its type and its length, four bytes each, and its data, padded to as many.
constexpr Index tag_bytes = 8;

/// The types of elements.
constexpr Index int8_type = 1;
constexpr Index int32_type = 5;
constexpr Index uint32_type = 6;
constexpr Index single_type = 7;
constexpr Index double_type = 9;
constexpr Index matrix_type = 14;
constexpr Index compressed_type = 15;

/// A variable's flags, whose lowest byte is its class.
constexpr Index sparse_class = 5;
constexpr Index double_class = 6;
constexpr Index single_class = 7;
constexpr Index opaque_class = 17;
constexpr Index logical_flag = 0x200;
constexpr Index complex_flag = 0x800;

/// Whether a file begins as one of these does.
bool has_header(std::string_view first_bytes);

std::vector<Member> variables_in(const InputFile& file);

}  // namespace lusolve::level5
