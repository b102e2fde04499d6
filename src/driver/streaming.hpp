#pragma once

#include <memory>
#include <string_view>

#include "comm/device_matrix.hpp"
#include "driver/memory_budget.hpp"

/// Where a solver's matrices go when the devices cannot hold them.
namespace lusolve {

/// Why mixed precision is given up: each of its iterations would stream the factors and A.
inline constexpr const char* no_mixed_streaming = "A does not fit on the devices";

inline std::string streaming_notice(std::string_view matrix) {
    return fmt::format("no room for {} on the devices: streaming from host memory", matrix);
}

/// What a streamed matrix is for.
enum class Purpose : std::uint8_t {
    factors,
    checks,  ///< It is only read, and leaves the devices to factors that are another matrix.
};

/// The device memory with which a matrix is streamed. All is the same on every rank.
struct StreamingPlan {
    Index buffer_columns = 0;
    double buffer_bytes = 0;
    double least_bytes = 0;  ///< The buffer, with the narrowest slab or with the checks.

    /// For `room` bytes. If they are too few, it is the smallest there is.
    template <class T>
    static StreamingPlan of(const Layout& A, Purpose purpose, Index right_hand_sides,
                            const Tuning& tuning, double room);
};

/// Collective. Whether a matrix must be streamed to be factored beside `other_bytes`, which are the
/// same on all ranks. Never if that would save no memory.
template <class T>
bool needs_streaming(Engine& engine, const Layout& A, Index right_hand_sides,
                     const MemoryBudget& budget, double other_bytes = 0);

/// Collective. Throws `resource` unless the devices have room for the plan. `what` is for messages.
template <class T>
std::shared_ptr<const DoubleBuffer<T>> allocate_buffer(Engine& engine, const Layout& A,
                                                       Purpose purpose, Index right_hand_sides,
                                                       const MemoryBudget& budget,
                                                       std::string_view what);

/// Collective. A matrix with undefined entries. Throws `resource` unless the hosts have room.
template <class T>
DeviceMatrix<T> allocate_on_host(Engine& engine, const Layout& A,
                                 std::shared_ptr<const DoubleBuffer<T>> buffer,
                                 const MemoryBudget& budget, std::string_view what);

}  // namespace lusolve
