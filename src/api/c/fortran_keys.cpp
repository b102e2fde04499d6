#include <map>
#include <mutex>

#include "lusolve/lusolve.h"

namespace {

/// Of all threads. No key is given twice, so a stale one finds nothing.
struct Keys {
    struct Entry {
        void* handle;
        bool shared = false;
    };

    std::mutex mutex;
    std::map<std::int64_t, Entry> entries;
    std::int64_t last = 0;
};

Keys& keys() {
    static auto* const all = new Keys;  // never destroyed: an exit handler may destroy a handle
    return *all;
}

}  // namespace

int64_t lusolve_fortran_key(void* handle) try {
    if (handle == nullptr) return 0;
    const std::scoped_lock lock(keys().mutex);
    keys().entries.emplace(++keys().last, Keys::Entry{handle});
    return keys().last;
} catch (const std::bad_alloc&) {
    return 0;
}

void* lusolve_fortran_find(int64_t key) {
    const std::scoped_lock lock(keys().mutex);
    const auto found = keys().entries.find(key);
    return found != keys().entries.end() ? found->second.handle : nullptr;
}

void lusolve_fortran_share(int64_t key) {
    const std::scoped_lock lock(keys().mutex);
    const auto found = keys().entries.find(key);
    if (found != keys().entries.end()) found->second.shared = true;
}

void* lusolve_fortran_withdraw(int64_t key, int even_if_shared) {
    const std::scoped_lock lock(keys().mutex);
    const auto found = keys().entries.find(key);
    if (found == keys().entries.end()) return nullptr;
    if (found->second.shared && even_if_shared == 0) return nullptr;
    return keys().entries.extract(found).mapped().handle;
}
