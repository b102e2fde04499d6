#include "api/c/handles.hpp"
#include "api/copy_between.hpp"

using namespace lusolve;
using namespace lusolve::c;

static_assert(LUSOLVE_DEVICE == int(Location::device) &&
              LUSOLVE_ORDER_FORTRAN - 1 == int(StorageOrder::fortran) &&
              LUSOLVE_DECIMAL_COMMA - 1 == int(Decimal::comma));

namespace {

/// A handle for what `make(context, T{})` returns.
template <class Make>
lusolve_matrix* new_matrix(lusolve_context* context, lusolve_type type, const Make& make) {
    Context& owner = context_of(context);
    return with_scalar(type_from(type), [&](auto zero) {
        return new lusolve_matrix{context->ranks, make(owner, zero)};
    });
}

/// The constants count from 1, so that 0 leaves a choice open.
template <class Enum>
std::optional<Enum> open_choice(int value, std::string_view name, std::string_view names) {
    if (value < 0 || value > 2) refuse("{} is {}, but it must be 0, {}", name, value, names);
    return value == 0 ? std::nullopt : std::optional(static_cast<Enum>(value - 1));
}

FileOptions file_options_from(const lusolve_file_options* chosen) {
    if (chosen == nullptr) return {};
    require_unused(chosen->reserved);
    return {open_choice<StorageOrder>(chosen->order, "the order", "LUSOLVE_ORDER_C or _FORTRAN"),
            open_choice<Decimal>(chosen->decimal, "the decimal mark",
                                 "LUSOLVE_DECIMAL_POINT or _COMMA")};
}

/// Null for null.
const detail::MatrixState* state_behind(const lusolve_matrix* matrix) {
    if (matrix == nullptr) return nullptr;
    return std::visit([](const auto& A) { return &detail::state_of(A); }, matrix->object);
}

/// Gives what `map` makes of the C++ matrix.
template <class Map>
lusolve_status mapped(const lusolve_matrix* matrix, lusolve_index* result, const Map& map) {
    return local([&] { given(result, "the result") = with_object(matrix, "the matrix", map); });
}

Index below(Index end, Index index) {
    if (index < 0 || index >= end) refuse("index {} from 0 is not among the {}", index, end);
    return index;
}

}  // namespace

lusolve_status lusolve_matrix_create(lusolve_context* context, lusolve_type type,
                                     lusolve_index rows, lusolve_index cols,
                                     const lusolve_distribution* distribution,
                                     lusolve_matrix** matrix) {
    return collective(ranks_of(context), [&] {
        lusolve_matrix*& result = cleared(matrix);
        result = new_matrix(context, type, [&]<class T>(Context& owner, T) {
            return Matrix<T>(owner, rows, cols, distribution_from(distribution));
        });
    });
}

lusolve_status lusolve_matrix_wrap(lusolve_context* context, lusolve_type type, lusolve_index rows,
                                   lusolve_index cols, const lusolve_distribution* distribution,
                                   void* local, lusolve_index ld, int location,
                                   lusolve_matrix** matrix) {
    return c::local([&] {
        lusolve_matrix*& result = cleared(matrix);
        const auto where = one_of(location, {Location::host, Location::device}, "the location",
                                  "LUSOLVE_HOST or LUSOLVE_DEVICE");
        result = new_matrix(context, type, [&]<class T>(Context& owner, T) {
            return Matrix<T>::wrap(owner, rows, cols, distribution_from(distribution),
                                   static_cast<T*>(local), ld, where);
        });
    });
}

lusolve_status lusolve_matrix_submatrix(lusolve_matrix* matrix, lusolve_index row,
                                        lusolve_index col, lusolve_index rows, lusolve_index cols,
                                        lusolve_matrix** part) {
    return local([&] {
        lusolve_matrix*& result = cleared(part);
        result = with_object(matrix, "the matrix", [&](auto& A) {
            return new lusolve_matrix{matrix->ranks, A.submatrix(row, col, rows, cols)};
        });
    });
}

void lusolve_matrix_destroy(lusolve_matrix* matrix) {
    delete matrix;
}

lusolve_status lusolve_matrix_inquire(lusolve_matrix* matrix, lusolve_matrix_info* info) {
    return local([&] {
        with_object(matrix, "the matrix", [&](auto& A) {
            const auto [row_block, col_block, source_row, source_col] = A.distribution();
            given(info, "info") = {.type = types.at(matrix->object.index()),
                                   .location = int(A.location()),
                                   .rows = A.rows(),
                                   .cols = A.cols(),
                                   .distribution = {row_block, col_block, source_row, source_col},
                                   .data = A.data(),
                                   .ld = A.ld(),
                                   .local_rows = A.local_rows(),
                                   .local_cols = A.local_cols()};
        });
    });
}

lusolve_status lusolve_matrix_global_row(const lusolve_matrix* matrix, lusolve_index local,
                                         lusolve_index* global) {
    return mapped(matrix, global,
                  [&](const auto& A) { return A.global_row(below(A.local_rows(), local)); });
}

lusolve_status lusolve_matrix_global_col(const lusolve_matrix* matrix, lusolve_index local,
                                         lusolve_index* global) {
    return mapped(matrix, global,
                  [&](const auto& A) { return A.global_col(below(A.local_cols(), local)); });
}

lusolve_status lusolve_matrix_local_row(const lusolve_matrix* matrix, lusolve_index global,
                                        lusolve_index* local) {
    return mapped(matrix, local,
                  [&](const auto& A) { return A.local_row(below(A.rows(), global)).value_or(-1); });
}

lusolve_status lusolve_matrix_local_col(const lusolve_matrix* matrix, lusolve_index global,
                                        lusolve_index* local) {
    return mapped(matrix, local,
                  [&](const auto& A) { return A.local_col(below(A.cols(), global)).value_or(-1); });
}

lusolve_status lusolve_matrix_scatter(lusolve_matrix* matrix, lusolve_type type, const void* whole,
                                      lusolve_index ld, int root) {
    return with_entries(matrix, type, [&]<class T>(Matrix<T>& A) {
        A.scatter(static_cast<const T*>(whole), ld, root);
    });
}

lusolve_status lusolve_matrix_gather(const lusolve_matrix* matrix, lusolve_type type, void* whole,
                                     lusolve_index ld, int root) {
    return with_entries(matrix, type, [&]<class T>(const Matrix<T>& A) {
        A.gather(static_cast<T*>(whole), ld, root);
    });
}

lusolve_status lusolve_matrix_copy(const lusolve_matrix* from, lusolve_matrix* to) {
    return collective(ranks_of(to, from), [&] {
        with_object(to, "the copy", [&]<class T>(Matrix<T>& copy) {
            copy.copy_from(matrix_of<T>(from, "the original"));
        });
    });
}

lusolve_status lusolve_matrix_copy_between(lusolve_context* context, const lusolve_matrix* from,
                                           lusolve_matrix* to) {
    return collective(ranks_of(context), [&] {
        detail::copy_between(detail::Access::state(context_of(context)), state_behind(from),
                             state_behind(to));
    });
}

lusolve_status lusolve_matrix_load(lusolve_context* context, lusolve_type type, const char* path,
                                   const lusolve_file_options* options, lusolve_matrix** matrix) {
    return collective(ranks_of(context), [&] {
        lusolve_matrix*& result = cleared(matrix);
        result = new_matrix(context, type, [&]<class T>(Context& owner, T) {
            return Matrix<T>::load(owner, path_from(path), file_options_from(options));
        });
    });
}

lusolve_status lusolve_matrix_load_from(lusolve_matrix* matrix, const char* path,
                                        const lusolve_file_options* options) {
    return with_matrix(matrix,
                       [&](auto& A) { A.load_from(path_from(path), file_options_from(options)); });
}

lusolve_status lusolve_matrix_save(const lusolve_matrix* matrix, const char* path,
                                   const lusolve_file_options* options) {
    return with_matrix(matrix,
                       [&](const auto& A) { A.save(path_from(path), file_options_from(options)); });
}

lusolve_status lusolve_matrix_refuse(const lusolve_matrix* matrix, const char* reason) {
    return collective(ranks_of(matrix), [&] { throw Refusal(&given(reason, "the reason")); });
}
