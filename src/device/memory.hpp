#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace lusolve {

class Memory;

/// Gives an allocation back to the Memory that it came from.
struct Allocation {
    Memory* memory = nullptr;  ///< Null for a piece of a reserve.
    Index bytes = 0;
    Space space = Space::device;

    void operator()(void* address) const noexcept;
};

/// An uninitialized array in device or host memory. Null if it is empty.
template <class T>
using Buffer = std::unique_ptr<T, Allocation>;

/// Hands out a device's memory. A buffer may be dropped at any time, as when an exception
/// unwinds: its memory stays in place for as long as queued work could still touch it.
class Memory {
public:
    explicit Memory(Device& device) : device_(device) {}
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory() { reclaim(); }

    /// Throws `resource`, with `purpose` and the sizes, if there is no room.
    template <class T>
    Buffer<T> allocate(Index count, std::string_view purpose, Space space = Space::device) {
        const double bytes = static_cast<double>(count) * sizeof(T);
        if (void* piece = from_reserve(bytes, space)) return {static_cast<T*>(piece), {}};
        void* address = acquire(bytes, purpose, space);
        return {static_cast<T*>(address), {this, count * size_of<T>, space}};
    }

    /// Keeps the pages of someone's host memory locked, so that queues can copy from and to it.
    /// Null if that fails.
    Buffer<std::byte> lock(std::span<std::byte> pages);

    /// While one lives, dropped buffers are kept, and handed out again for the same size. It is for
    /// iterations, whose small allocations would otherwise cost more than their kernels.
    class Recycling {
    public:
        explicit Recycling(Memory& memory) : memory_(memory) { ++memory_.recyclers_; }
        Recycling(const Recycling&) = delete;
        Recycling& operator=(const Recycling&) = delete;
        ~Recycling() {
            --memory_.recyclers_;
            memory_.reclaim();
        }

    private:
        Memory& memory_;
    };

    /// While one lives, buffers are cut from what it was lent for as long as that lasts.
    /// It is for steps that may no longer fail for lack of memory.
    class Reserve {
    public:
        Reserve(Memory& memory, std::span<std::byte> lent) : memory_(memory) {
            memory_.reserve_ = lent;
        }
        Reserve(const Reserve&) = delete;
        Reserve& operator=(const Reserve&) = delete;
        ~Reserve() { memory_.reserve_ = {}; }

    private:
        Memory& memory_;
    };

    /// Frees dropped buffers if the device is idle.
    void reclaim() noexcept;

    /// Bytes of device memory held now, and the most since `restart_peak`.
    Index in_use() const { return in_use_; }
    Index peak() const { return peak_; }
    void restart_peak() { peak_ = in_use_; }

private:
    friend struct Allocation;

    void* acquire(double bytes, std::string_view purpose, Space space);
    void* from_reserve(double bytes, Space space);
    void* recycle(double bytes, Space space);

    Device& device_;
    std::vector<std::pair<void*, Allocation>> dropped_;
    std::span<std::byte> reserve_;  ///< What is left of it.
    std::size_t live_ = 0;
    Index in_use_ = 0;
    Index peak_ = 0;
    int recyclers_ = 0;
};

}  // namespace lusolve
