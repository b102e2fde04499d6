#include "job/fingerprint.hpp"

#include <cstring>

#include "comm/block_stream.hpp"
#include "comm/protocol/gather.hpp"
#include "comm/staging.hpp"

// A fingerprint is a sum of 32-bit words modulo 2^64, so its parts add up in any order. Each word
// is weighted by a random odd number for its place in the column, and by one for the column.
namespace lusolve::cli {
namespace {

constexpr Index word_bytes = sizeof(std::uint32_t);

enum class Along : std::uint8_t { column, row };

std::uint64_t weight(Along along, Index place) {
    const double uniform = Generator{}.entry(place, static_cast<Index>(along), 0, 0) + 0.5;
    return static_cast<std::uint64_t>(uniform * 0x1p53) | 1U;
}

std::uint64_t weighted_sum(const void* words, std::span<const std::uint64_t> weights) {
    std::uint64_t sum = 0;
    for (Index k = 0; k < std::ssize(weights); ++k) {
        std::uint32_t word = 0;
        std::memcpy(&word, static_cast<const std::byte*>(words) + k * word_bytes, word_bytes);
        sum += word * weights[k];
    }
    return sum;
}

template <class Value>
std::uint64_t sum_of_column(const std::vector<Value>& values, Index column) {
    std::vector<std::uint64_t> weights(values.size() * sizeof(Value) / word_bytes);
    for (Index k = 0; k < std::ssize(weights); ++k) weights[k] = weight(Along::column, k);
    return weighted_sum(values.data(), weights) * weight(Along::row, column);
}

}  // namespace

template <class T>
std::uint64_t fingerprint(Engine& engine, const DeviceMatrix<T>& A) {
    return engine.call(signature_for<T>("taking a fingerprint").with("A", A.layout()), [&] {
        constexpr Index words = size_of<T> / word_bytes;
        std::vector<std::uint64_t> weights(A.layout().rows.local_size() * words);
        for (Index k = 0; k < std::ssize(weights); ++k) {
            weights[k] =
                weight(Along::column, A.layout().rows.global(k / words) * words + k % words);
        }
        std::uint64_t sum = 0;
        read_slabs(engine, A, [&](View<const T> slab, Range held) {
            for_each_tile<T>(slab.rows, slab.cols, [&](Range rows, Range cols) {
                const std::vector<T> tile = download(engine, Lane::lead, slab.block(rows, cols));
                const auto theirs =
                    std::span(weights).subspan(rows.begin * words, rows.size() * words);
                for (Index j = 0; j < cols.size(); ++j) {
                    sum += weighted_sum(&tile[j * rows.size()], theirs) *
                           weight(Along::row, A.layout().cols.global(held.begin + cols.begin + j));
                }
            });
        });
        const std::vector<std::uint64_t> parts = all_gather(engine.team(), sum);
        return std::accumulate(parts.begin(), parts.end(), std::uint64_t{0});
    });
}

std::uint64_t fingerprint(const FactorDetails& details) {
    return sum_of_column(details.pivots, -1) + sum_of_column(details.row_scales, -2) +
           sum_of_column(details.column_scales, -3) + sum_of_column(details.column_swaps, -4);
}

#define INSTANTIATE(T) template std::uint64_t fingerprint(Engine&, const DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::cli
