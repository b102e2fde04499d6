#pragma once

#include <array>
#include <variant>

#include "api/c/calls.hpp"

namespace lusolve::c {

/// The types in the order of `OfAnyType`.
inline constexpr std::array<lusolve_type, 4> types{LUSOLVE_FLOAT, LUSOLVE_DOUBLE,
                                                   LUSOLVE_COMPLEX_FLOAT, LUSOLVE_COMPLEX_DOUBLE};

template <template <class> class Object>
using OfAnyType = std::variant<Object<float>, Object<double>, Object<std::complex<float>>,
                               Object<std::complex<double>>>;

}  // namespace lusolve::c

struct lusolve_context {
    std::shared_ptr<lusolve::c::Ranks> ranks;
};

struct lusolve_matrix {
    std::shared_ptr<lusolve::c::Ranks> ranks;
    lusolve::c::OfAnyType<lusolve::Matrix> object;
};

struct lusolve_lu {
    std::shared_ptr<lusolve::c::Ranks> ranks;
    lusolve::c::OfAnyType<lusolve::Lu> object;
};

namespace lusolve::c {

/// Those of the first handle that is not null.
template <class... Handles>
Ranks* ranks_of(const Handles*... handles) {
    for (Ranks* ranks : {(handles != nullptr ? handles->ranks.get() : nullptr)...}) {
        if (ranks != nullptr) return ranks;
    }
    return nullptr;
}

/// Calls `use` with the C++ object behind a matrix or factors.
template <class Handle, class Use>
auto with_object(Handle* handle, std::string_view name, const Use& use) {
    return std::visit(use, given(handle, name).object);
}

/// The C++ matrix behind a handle that must be of type T.
template <class T, class Handle>
auto& matrix_of(Handle* handle, std::string_view name) {
    auto* matrix = std::get_if<Matrix<T>>(&given(handle, name).object);
    if (matrix == nullptr) refuse("{} is not of the other arguments' type", name);
    return *matrix;
}

inline Distribution distribution_from(const lusolve_distribution* blocks) {
    if (blocks == nullptr) return {};
    return {blocks->row_block, blocks->col_block, blocks->source_row, blocks->source_col};
}

}  // namespace lusolve::c
