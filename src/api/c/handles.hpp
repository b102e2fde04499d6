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

// What a handle points to. The messages serve Fortran too, which has no null.

inline Context& context_of(const lusolve_context* handle) {
    if (handle == nullptr) refuse("there is no context: create one first");
    return handle->ranks->context.value();
}

template <class Handle>
auto& object_of(Handle* handle, std::string_view name) {
    if (handle != nullptr) return handle->object;
    if constexpr (std::is_same_v<const Handle, const lusolve_lu>) {
        refuse("there are no factors: factor the matrix first");
    } else {
        refuse("{} does not exist: create, wrap or load it first", name);
    }
}

/// Calls `use` with the C++ object behind a matrix or factors.
template <class Handle, class Use>
auto with_object(Handle* handle, std::string_view name, const Use& use) {
    return std::visit(use, object_of(handle, name));
}

/// The C++ matrix behind a handle that must be of type T.
template <class T, class Handle>
auto& matrix_of(Handle* handle, std::string_view name) {
    auto& object = object_of(handle, name);
    if (auto* matrix = std::get_if<Matrix<T>>(&object)) return *matrix;
    refuse("{} has type {}, but the other arguments have type {}", name,
           char(types.at(object.index())), letter_of(type_of<T>));
}

/// Refuses entries of another type than that of their matrix.
inline void require_type(lusolve_type of_entries, ScalarType of_matrix) {
    if (type_from(of_entries) == of_matrix) return;
    refuse("the entries have type {}, not the matrix's type, {}", char(of_entries),
           letter_of(of_matrix));
}

/// Collective. Calls `use` with the C++ matrix, if the caller's entries are of its type.
template <class Handle, class Use>
lusolve_status with_entries(Handle* matrix, lusolve_type type, const Use& use) {
    return collective(ranks_of(matrix), [&] {
        require_type(type, type_from(types.at(object_of(matrix, "the matrix").index())));
        std::visit(use, matrix->object);
    });
}

/// Collective. Calls `use` with the C++ matrix.
template <class Handle, class Use>
lusolve_status with_matrix(Handle* matrix, const Use& use) {
    return collective(ranks_of(matrix), [&] { with_object(matrix, "the matrix", use); });
}

inline Distribution distribution_from(const lusolve_distribution* blocks) {
    if (blocks == nullptr) return {};
    return {blocks->row_block, blocks->col_block, blocks->source_row, blocks->source_col};
}

}  // namespace lusolve::c
