#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_runtime_api.h>

#include "device/kernels.hpp"
#include "grid/scalar.hpp"

/// Our own GPU kernels, as functions that launch them. Unless a comment says otherwise, each has
/// the contract of its namesake in Kernels.
namespace lusolve::gpu {

/// What a launch must know of the card, and how much of it a panel may take.
struct Limits {
    int multiprocessors = 0;
    int shared_bytes = 0;  ///< For one block.

    /// A panel spreads over more blocks than this only once each thread has four rows. Fewer
    /// blocks leave more of the card to the update, and agree on a pivot sooner.
    int panel_blocks = 32;

    /// All the blocks of a panel must be resident together, beside NCCL's.
    int most_panel_blocks = 0;

    /// A panel that fits this many blocks runs as one cluster. None before Hopper.
    int cluster_blocks = 0;

    /// Whether the card has `wgmma`, as only Hopper does.
    bool has_warpgroups = false;

    /// Complex updates with fewer rows use their operands as they lie. The other thresholds for
    /// rearranging a product are multiples of this.
    Index least_repacked_rows = 8192;
};

/// Of the current device.
int largest_panel_cluster();

/// Device memory through which the blocks of a kernel talk.
struct Scratch {
    static constexpr Index board_bytes = 128 * KiB;
    static constexpr Index loose_bytes = 16 * KiB;

    std::byte* boards = nullptr;  ///< For elections. Zeroed at first.
    std::byte* loose = nullptr;   ///< For anything that need not outlast a launcher.
    std::uint64_t elections = 0;  ///< Held so far; each has its own tag.
};

/// The widest slab of a panel that one launch factors.
constexpr Index widest_slab = 64;

/// The width of slabs that are too tall for the registers, and so stream through the cache.
constexpr Index tall_slab = 8;

/// The one of those that suits a panel's height.
Index slab_width(const Limits&, Index rows);

/// Factors `columns` of a panel from their diagonal down, and swaps the rows of the whole panel.
/// Writes pivots[columns], and `info` to pivots[panel.cols] unless an earlier column has.
template <class T>
void factor_slab(cudaStream_t, const Limits&, Scratch&, View<T> panel, Range columns,
                 Index* pivots);

/// The same for at most `tall_slab` columns: slower, but of any height.
template <class T>
void factor_tall_slab(cudaStream_t, const Limits&, Scratch&, View<T> panel, Range columns,
                      Index* pivots);

/// Factors at most a warp's worth of `columns` like `factor_slab`, but swaps nothing.
template <class T>
void factor_unpivoted_slab(cudaStream_t, View<T> panel, Range columns, Index* pivots);

constexpr Index widest_unpivoted_slab = 32;

template <class T>
constexpr Index small_triangle = sizeof(T) > 8 ? 64 : 128;

/// For at most `small_triangle` rows.
template <class T>
void solve_small_triangle(cudaStream_t, Triangle, Operand<T> A, View<T> B);

template <class T>
constexpr Index thin_triangle = sizeof(T) > 8 ? 256 : 512;

/// For at most `thin_triangle` rows, and so few columns that each can have a multiprocessor.
template <class T>
void solve_column_by_column(cudaStream_t, Triangle, Operand<T> A, View<T> B);

/// The most columns for which a wavefront is the fastest way.
constexpr Index wavefront_columns = 4;

/// For a large triangle and a few columns, in one launch for each two.
template <class T>
void solve_in_a_wavefront(cudaStream_t, Triangle, Operand<T> A, View<T> B, std::byte* loose);

/// Uses at most `blocks` blocks. One column's moving entries must fit a block's shared memory.
template <class T>
void move_rows(cudaStream_t, const Limits&, int blocks, View<T> A, const Index* from,
               const Index* to, Index moves);

template <class T>
void gather_rows(cudaStream_t, View<const T> A, const Index* rows, View<T> packed);

template <class T>
void scatter_rows(cudaStream_t, View<const T> packed, const Index* rows, View<T> A);

template <class T>
void add(cudaStream_t, View<const T> A, View<T> B);

template <class T>
void add_doubled(cudaStream_t, View<const Double<T>> A, View<Double<T>> heads,
                 View<Double<T>> tails);

template <class T>
void subtract_doubled_product(cudaStream_t, Operand<T> A, Weights, View<const Double<T>> X,
                              Sums<Double<T>> sums);

void balance(cudaStream_t, View<const Sizes> sizes, View<double> weights);

template <class T>
void measure_lines(cudaStream_t, Lines<T> from, Line* lines);

template <class T>
void encode(cudaStream_t, Lines<T> from, Encoded to);

template <class T>
void judge(cudaStream_t, const Limits&, Encoded A, Encoded B, View<const T> C, Guard);

template <class T>
void subtract_encoded(cudaStream_t, const Limits&, Encoded A, Encoded B, View<T> C,
                      std::byte* scratch);

template <class T>
void overlaps(cudaStream_t, View<const T> V, View<const T> W, View<T> products);

template <class T>
void subtract_combinations(cudaStream_t, View<const T> V, View<const T> weights, View<T> W);

template <class T>
void transpose(cudaStream_t, View<const T> A, View<T> B);

/// Columns 2j and 2j + 1 of B are column j of the complex A, and i times that.
template <class T>
void interleave_with_i_times(cudaStream_t, View<const T> A, View<T> B);

template <class T>
void survey_rows(cudaStream_t, View<const T> A, Weights, Sizes* rows);

template <class T>
void survey_columns(cudaStream_t, View<const T> A, Weights, Sizes* columns);

/// B = the scaled A, rounded to U. They may be the same view.
template <class T, class U>
void scale(cudaStream_t, Weights, View<const T> A, View<U> B);

template <class T>
void magnitudes(cudaStream_t, View<const T> A, View<T> B);

template <class T>
void ratios(cudaStream_t, View<const T> A, View<T> B);

template <class T>
void generate(cudaStream_t, const Generator&, const Layout&, Index first, View<T> A);

/// Writes a word of staging memory, which the host can then read without calling the driver.
void publish(cudaStream_t, Index* word, Index value);

}  // namespace lusolve::gpu
