#include <cstdint>

#include "device/cuda/entrywise.cuh"
#include "device/cuda/small_copy.hpp"

namespace lusolve::gpu {
namespace {

constexpr Index most_bytes = 2 * MiB;

using Word = std::uint32_t;

/// With no entries unless they are whole words within the card's reach.
template <class Byte, class W = std::conditional_t<std::is_const_v<Byte>, const Word, Word>>
View<W> words_of(View<Byte> bytes) {
    constexpr Index size = sizeof(Word);
    cudaPointerAttributes found{};
    check_cuda(cudaPointerGetAttributes(&found, bytes.data), "copying");
    const auto address = reinterpret_cast<std::intptr_t>(found.devicePointer);
    if (found.type == cudaMemoryTypeUnregistered || (address | bytes.rows | bytes.ld) % size != 0) {
        return {};
    }
    return {static_cast<W*>(found.devicePointer), bytes.rows / size, bytes.cols, bytes.ld / size};
}

}  // namespace

bool copy_if_small(cudaStream_t stream, View<const std::byte> from, View<std::byte> to) {
    if (to.rows * to.cols > most_bytes) return false;
    const View<const Word> source = words_of(from);
    const View<Word> target = words_of(to);
    if (source.data == nullptr || target.data == nullptr) return false;
    for_each_entry(stream, target.rows, target.cols, [=] __device__(Index i, Index j) {
        target.data[i + j * target.ld] = source.data[i + j * source.ld];
    });
    return true;
}

}  // namespace lusolve::gpu
