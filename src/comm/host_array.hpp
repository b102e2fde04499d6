#pragma once

#include <string_view>

#include "comm/home.hpp"

namespace lusolve {

/// Each rank's own part of a matrix, in its host's memory. The pages are locked if they can be,
/// and otherwise pass through the engine's stages. For bodies.
template <class T>
class HostArray final : public Home<T> {
public:
    /// Takes `DeviceMatrix::bytes_needed` at once, so that the host counts them as used.
    HostArray(Engine& on, const Layout& layout, std::string_view name);

    /// In memory that outlives this.
    HostArray(Engine& on, const Layout& layout, View<T> local);

    View<T> local() const { return whole_.entries; }
    bool is_locked() const override { return lock_ || whole_.entries.empty(); }

private:
    using Home<T>::engine;

    void lock();
    void copy_to(const Window<T>& window) override;
    void copy_from(const Window<T>& window) override;

    Buffer<T> storage_;
    Window<T> whole_;
    Buffer<std::byte> lock_;
};

}  // namespace lusolve
