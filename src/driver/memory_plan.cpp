#include "driver/memory_plan.hpp"

#include "driver/mixed.hpp"
#include "solve/gmres.hpp"
#include "solve/residual.hpp"

namespace lusolve {
namespace {

// Blocks of vectors: the iterate's, the correction, the product's and the solve's.
constexpr Index plain_blocks = 16;
constexpr Index doubled_blocks = 42;
constexpr Index gmres_blocks = 2 * Gmres<double>::longest_cycle + 1;

/// A product turns rows into columns, so a vector may be as long as either.
double vector_bytes(const Layout& A, Index entry_bytes) {
    return double(std::max(A.rows.local_size(), A.cols.local_size())) * double(entry_bytes);
}

double column_bytes(const Layout& A, Index entry_bytes) {
    return double(std::max<Index>(A.rows.max_local_size(), 1)) * double(entry_bytes);
}

}  // namespace

Index narrow_batch_columns(const Layout& A) {
    return std::max<Index>(batch_columns(A) / 8,
                           std::min<Index>(A.cols.max_local_size() / 1024, 64));
}

// Each slab parses all of a text file again, so they are few.
Index slab_columns(const Layout& A, Index entry_bytes, double room) {
    const auto held = double(A.cols.max_local_size());
    const double least = std::min(held / 32, 512 * MiB / column_bytes(A, entry_bytes));
    const double most = least + std::max(room, 0.0) / column_bytes(A, entry_bytes);
    return static_cast<Index>(std::max(std::min(most, held), 1.0));
}

template <class T>
MemoryPlan MemoryPlan::of(const Layout& A, Index right_hand_sides, const Tuning& tuning) {
    const double vector = vector_bytes(A, size_of<Double<T>>);
    const Index columns = std::max<Index>(right_hand_sides, 1);
    const Index narrow = columns <= few_columns ? columns : narrow_batch_columns(A);
    Index vectors = (doubled_blocks + gmres_blocks) * narrow;
    if (columns > few_columns) {
        vectors = std::max(vectors, plain_blocks * std::min(columns, batch_columns(A))) +
                  2 * ScaledSystem<T>::piece_columns(A);
    }
    const double slab = double(slab_columns(A, size_of<T>, 0)) * column_bytes(A, size_of<T>);

    const double single = DeviceMatrix<Single<T>>::bytes_needed(A);
    const double scratch = std::min(single / 16, double(tuning.update_scratch));
    const Index iterated = check_columns(A, columns) ? 1 : columns;
    const Index iteration = holds_single(type_of<T>) ? 0 : (gmres_blocks + 9) * (iterated + 1);
    return {.matrix = DeviceMatrix<T>::bytes_needed(A),
            .checks = double(vectors) * vector + slab,
            .mixed = single + scratch + double(iteration) * vector};
}

#define INSTANTIATE(T) template MemoryPlan MemoryPlan::of<T>(const Layout&, Index, const Tuning&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
