#include "comm/host_array.hpp"

#include <thread>

#include "comm/device_matrix.hpp"
#include "comm/redistribute/crew.hpp"
#include "comm/staging.hpp"

namespace lusolve {
namespace {

/// The kernel clears each page when it is first written, which takes one thread most of a minute
/// for 100 GiB. Locking would do that too, and heed no signal meanwhile.
void touch_pages(Team& team, std::span<std::byte> memory) {
    constexpr Index share = 64 * MiB;
    Crew crew(team, std::min(narrow(std::thread::hardware_concurrency()), 16));
    crew.run(ceil_div(std::ssize(memory), share), [&](Index task) {
        const Index end = std::min((task + 1) * share, std::ssize(memory));
        for (Index at = task * share; at < end; at += 4 * KiB) memory[at] = {};
    });
}

template <class T>
Window<T> whole_of(const Layout& layout, View<T> local) {
    return {layout, {0, layout.rows.size}, {0, layout.cols.size}, local};
}

}  // namespace

template <class T>
HostArray<T>::HostArray(Engine& on, const Layout& layout, std::string_view name)
    : Home<T>(on),
      storage_(on.memory().allocate<T>(DeviceMatrix<T>::entries_needed(layout), name, Space::host)),
      whole_(whole_of(layout, DeviceMatrix<T>::padded_view(storage_.get(), layout))) {
    touch_pages(on.team(), local().bytes());
    lock();
}

template <class T>
HostArray<T>::HostArray(Engine& on, const Layout& layout, View<T> local)
    : Home<T>(on), whole_(whole_of(layout, local)) {
    lock();
}

template <class T>
void HostArray<T>::lock() {
    lock_ = engine().memory().lock(local().bytes());
    if (is_locked()) return;
    engine().team().warn(
        "host memory cannot be page-locked, which makes streaming several times slower");
}

template <class T>
void HostArray<T>::copy_to(const Window<T>& window) {
    const View<const T> from = whole_.part(window.rows, window.cols);
    if (!lock_) return upload(engine(), Lane::load, from, window.entries);
    engine().queue(Lane::load).copy(from, window.entries);
}

template <class T>
void HostArray<T>::copy_from(const Window<T>& window) {
    const View<T> to = whole_.part(window.rows, window.cols);
    if (!lock_) return download(engine(), Lane::store, window.entries, to);
    engine().queue(Lane::store).copy(window.entries, to);
}

#define INSTANTIATE(T) template class HostArray<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
