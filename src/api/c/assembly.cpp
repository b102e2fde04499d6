#include "api/c/handles.hpp"
#include "api/fill.hpp"

using namespace lusolve;
using namespace lusolve::c;

struct lusolve_assembler {
    ScalarType type;
    void* object;  ///< An Assembler of that type.
    std::optional<Refusal> refusal{};
};

namespace {

template <class T>
lusolve_block block_from(const Block<T>& block) {
    return {std::ssize(block.rows),
            std::ssize(block.cols),
            block.rows.data(),
            block.cols.data(),
            block.data,
            block.ld};
}

template <class T>
Block<const T> block_from(const lusolve_block& block) {
    const auto list = [](const Index* indices, Index count, std::string_view noun) {
        if (count < 0 || (count > 0 && indices == nullptr)) {
            refuse("a block has {} {}, but no list of so many", count, noun);
        }
        return std::span(indices, count);
    };
    return {list(block.rows, block.row_count, "rows"), list(block.cols, block.col_count, "columns"),
            static_cast<const T*>(block.data), block.ld};
}

void require_success(int code, std::string_view function) {
    if (code != 0) {
        throw failure(Status::invalid_input, "the {} function returned {}", function, code);
    }
}

template <class T>
void fill_on_gpu(const Matrix<T>& A, lusolve_device_function fill, void* data, Index first) {
    if (fill == nullptr) refuse("the device function is null");
    const auto relay = [&](const Block<T>& block, void* stream) {
        const lusolve_block plain = block_from(block);
        require_success(fill(&plain, stream, data), "device");
    };
    detail::fill_on_device<T>(detail::state_of(A), relay, first);
}

}  // namespace

lusolve_status lusolve_matrix_fill(lusolve_matrix* matrix, lusolve_type type,
                                   lusolve_entry_function entry, void* data) {
    return with_entries(matrix, type, [&]<class T>(Matrix<T>& A) {
        if (entry == nullptr) refuse("the entry function is null");
        A.fill([&](Index i, Index j) {
            T value{};
            const int code = entry(i, j, &value, data);
            if (code == 0) return value;
            throw failure(Status::invalid_input,
                          "the entry function returned {} for row {}, column {}", code, i + 1,
                          j + 1);
        });
    });
}

lusolve_status lusolve_matrix_fill_blocks(lusolve_matrix* matrix, lusolve_type type,
                                          lusolve_block_function fill, void* data, int threads,
                                          lusolve_index block) {
    return with_entries(matrix, type, [&]<class T>(Matrix<T>& A) {
        if (fill == nullptr) refuse("the block function is null");
        const auto relay = [&](const Block<T>& entries) {
            const lusolve_block plain = block_from(entries);
            require_success(fill(&plain, data), "block");
        };
        A.fill_blocks(relay, {threads, block});
    });
}

lusolve_status lusolve_matrix_fill_on_device(lusolve_matrix* matrix, lusolve_type type,
                                             lusolve_device_function fill, void* data) {
    return with_entries(matrix, type, [&](auto& A) { fill_on_gpu(A, fill, data, 0); });
}

lusolve_status lusolve_fortran_fill_on_device(lusolve_matrix* matrix, lusolve_device_function fill,
                                              void* data) {
    return with_matrix(matrix, [&](auto& A) { fill_on_gpu(A, fill, data, 1); });
}

lusolve_status lusolve_matrix_assemble(lusolve_matrix* matrix, lusolve_assembly_function add_blocks,
                                       void* data) {
    return with_matrix(matrix, [&]<class T>(Matrix<T>& A) {
        if (add_blocks == nullptr) refuse("the assembly function is null");
        A.assemble([&](Assembler<T>& object) {
            lusolve_assembler assembler{type_of<T>, &object};
            const int code = add_blocks(&assembler, data);
            if (assembler.refusal) throw Error(*assembler.refusal);
            require_success(code, "assembly");
        });
    });
}

// A block that was refused is missing from the matrix, so the assembly must fail too.
lusolve_status lusolve_assembler_add(lusolve_assembler* assembler, lusolve_type type,
                                     const lusolve_block* block) {
    return local([&] {
        lusolve_assembler& self = given(assembler, "the assembler");
        try {
            require_type(type, self.type);
            with_scalar(self.type, [&]<class T>(T) {
                static_cast<Assembler<T>*>(self.object)
                    ->add(block_from<T>(given(block, "the block")));
            });
        } catch (const Refusal& refusal) {
            self.refusal = refusal;
            throw;
        }
    });
}

lusolve_status lusolve_matrix_zero(lusolve_matrix* matrix) {
    return with_matrix(matrix, [](auto& A) { A.zero(); });
}
