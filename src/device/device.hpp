#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "device/kernels.hpp"
#include "device/queue.hpp"

namespace lusolve {

/// A device's queues: three for kernels, from the most to the least urgent, and two for copies.
enum class Lane : std::uint8_t {
    lead,   ///< The next panel, and all that lies on the critical path.
    side,   ///< What readies a strip of columns for its update.
    bulk,   ///< The trailing update.
    load,   ///< Blocks of a streamed matrix, on their way to the device.
    store,  ///< And on their way back.
};

inline constexpr std::array lanes{Lane::lead, Lane::side, Lane::bulk, Lane::load, Lane::store};

enum class Space : std::uint8_t {
    device,   ///< Where kernels work.
    staging,  ///< Host memory that queues can copy from and to.
    host,     ///< Ordinary host memory.
    locked,   ///< Not an allocation: the pages that `Device::lock` holds.
};

/// The sizes that suit a back end. They shape the schedule, so they decide the bits too.
struct Tuning {
    /// While more than `columns_left` columns are left, panels are `width` wide.
    struct Tier {
        Index columns_left;
        Index width;
    };

    std::vector<Tier> tiers;   ///< Widest first. The last has `columns_left` 0.
    Index min_strip;           ///< The update is not split into strips narrower than this.
    Index update_scratch = 0;  ///< The most bytes that `subtract_large_product` has a use for.

    /// For this many right-hand sides or fewer, a lone rank solves with each triangle in one piece.
    Index whole_triangle_columns = 0;

    /// When the products of one type are emulated on the tensor cores.
    struct Emulation {
        bool is_faster = false;  ///< On this device, with the guard and at these sizes.
        Index order = 0;         ///< The least rows of a rank's A. A few such products do not pay.
        Index rows = 0;          ///< The least of a rank's product, as is the next.
        Index depth = 0;

        /// A deeper group spreads the cost of reading and writing C over more steps, but leaves
        /// more native work within itself. The best depth is the root of this times the rows.
        double depth_per_root = 0;
    };

    /// An emulated product is cut into pieces of at most this size, which its scratch must hold.
    struct Pieces {
        Index rows = 1024;
        Index columns = 1024;
        Index guarded_rows = 256;  ///< That share a verdict in a piece. They divide `rows`.
    };

    bool has_tensor_cores = false;
    std::array<Emulation, 4> emulations{};  ///< For s, d, c and z.
    Pieces pieces{};

    template <class T>
    const Emulation& emulation() const {
        return emulations.at(pick<T>(0, 1, 2, 3));
    }
};

using KernelSet = std::tuple<Kernels<float>*, Kernels<double>*, Kernels<std::complex<float>>*,
                             Kernels<std::complex<double>>*>;

/// What one rank computes on: a GPU, or its own cores. One thread uses it at a time.
class Device {
public:
    virtual ~Device() = default;

    virtual Queue& queue(Lane lane) = 0;
    virtual KernelSet kernel_set() = 0;
    virtual const Tuning& tuning() const = 0;

    /// Returns null if there is not enough memory.
    virtual void* allocate(Index bytes, Space space) = 0;
    virtual void deallocate(void* memory, Space space) noexcept = 0;

    /// Lets queues copy from and to ordinary host memory, until it is deallocated as `locked`.
    /// Returns false if its pages cannot be locked.
    virtual bool lock(void* /*memory*/, Index /*bytes*/) { return true; }

    /// Device memory that is free now, to be shared with other ranks on this device.
    virtual Index free_memory() = 0;

    /// Whether host code may touch device memory while the queues are idle.
    virtual bool memory_is_hosts() const = 0;

    /// Makes this the calling thread's device.
    virtual void bind() = 0;

    /// Runs one piece of queued work, on a device that has no engine of its own, for a caller
    /// who waits for `awaited`. Returns whether there was any to run.
    virtual bool advance(const Event& awaited) = 0;

    /// Whether nothing is queued or running.
    virtual bool idle() noexcept = 0;

    /// After a failure: drops the queued work that can be dropped.
    virtual void discard() noexcept = 0;

    /// Opens and closes a named range for the vendor's profiler.
    virtual void push_range(const char* /*name*/) {}
    virtual void pop_range() noexcept {}
};

/// One rank's kernels for all four types, as a device holds them.
template <template <class> class Implementation>
class KernelFamily {
public:
    template <class... Arguments>
    explicit KernelFamily(Arguments&... arguments)
        : s_(arguments...), d_(arguments...), c_(arguments...), z_(arguments...) {}

    KernelSet set() { return {&s_, &d_, &c_, &z_}; }

private:
    Implementation<float> s_;
    Implementation<double> d_;
    Implementation<std::complex<float>> c_;
    Implementation<std::complex<double>> z_;
};

}  // namespace lusolve
