#include "device/host/host_memory.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <new>
#include <optional>
#include <sstream>
#include <string>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace lusolve {
namespace {

namespace fs = std::filesystem;

constexpr Index unlimited = std::numeric_limits<Index>::max();
constexpr std::align_val_t page{4 * KiB};

/// The number after `key` on the first line that begins with it.
std::optional<Index> read_number(const fs::path& file, const std::string& key = "") {
    std::ifstream in(file);
    for (std::string line; std::getline(in, line);) {
        Index value = 0;
        if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) {
            return value;
        }
    }
    return std::nullopt;
}

/// Where one version of control groups keeps its memory figures.
struct GroupFiles {
    const char* controller;
    const char* mount;
    const char* limit;

    // The keys in memory.stat for what cannot be evicted. Files in /dev/shm count as shared.
    const char* anonymous;
    const char* shared;
};

Index room_in_groups(const fs::path& root, const GroupFiles& files) {
    Index room = unlimited;
    std::ifstream memberships(root / "proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const std::size_t at = line.find(files.controller);
        if (at == std::string::npos) continue;
        fs::path folder = root / files.mount;
        for (const fs::path& name : fs::path(line.substr(line.find('/', at)))) {
            folder /= name.relative_path();
            const Index used = read_number(folder / "memory.stat", files.anonymous).value_or(0) +
                               read_number(folder / "memory.stat", files.shared).value_or(0);
            room = std::min(room, read_number(folder / files.limit).value_or(unlimited) - used);
        }
    }
    return std::max<Index>(room, 0);
}

}  // namespace

Index free_host_memory(const fs::path& root) {
    const auto available = read_number(root / "proc/meminfo", "MemAvailable:");
    return std::min({
        available ? *available * KiB : unlimited,
        room_in_groups(root, {"::/", "sys/fs/cgroup", "memory.max", "anon ", "shmem "}),
        room_in_groups(root, {":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                              "total_rss ", "total_shmem "}),
    });
}

void* allocate_pages(Index bytes) {
    void* memory = ::operator new(bytes, page, std::nothrow);
    // A row of a matrix touches a page for each column; huge pages keep the TLB out of it.
    if (memory != nullptr && bytes >= 16 * MiB) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void free_pages(void* memory) noexcept {
    ::operator delete(memory, page);
}

double address_space_left() {
    constexpr double reserve = 128 * MiB;
    return std::max(unmapped_address_space() - reserve, 0.0);
}

double unmapped_address_space() {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    if (limit.rlim_cur == RLIM_INFINITY) return std::numeric_limits<double>::infinity();
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return std::max(double(limit.rlim_cur) - pages * getpagesize(), 0.0);
}

}  // namespace lusolve
