#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "io/input_file.hpp"
#include "io/slice.hpp"

/// Choosing among the arrays of a file that holds several.
namespace lusolve {

struct Member {
    std::string name;
    Shape shape;
    std::string kind{};  ///< What it is, unless it is an array of numbers: "struct".
};

/// For a message: "the file has A (4x4), s (struct)".
std::string list_members(std::span<const Member> members);

/// The only array of numbers, leaving single numbers aside if there is a larger one.
std::optional<std::size_t> only_matrix(std::span<const Member> members);

/// The one of that name or, if the name is empty, the only matrix. Otherwise throws with the list.
std::size_t choose_member(const InputFile& file, std::span<const Member> members,
                          std::string_view name);

}  // namespace lusolve
