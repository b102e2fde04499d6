#include "io/file_stamp.hpp"

#include <ctime>
#include <thread>

#include <fcntl.h>
#include <sys/stat.h>

namespace lusolve {
namespace {

template <class Time>
std::chrono::nanoseconds since_epoch(const Time& time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

FileStamp stamp_at(int descriptor, const char* path, int flags) {
    struct statx found {};
    if (::statx(descriptor, path, flags | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &found) != 0) {
        return {};
    }
    return {Index(found.stx_ino), Index(found.stx_size), found.stx_nlink,
            since_epoch(found.stx_mtime), since_epoch(found.stx_ctime)};
}

/// The time that a file would get now.
std::chrono::nanoseconds file_clock() {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return since_epoch(now);
}

}  // namespace

FileStamp FileStamp::of(int descriptor) {
    return stamp_at(descriptor, "", AT_EMPTY_PATH);
}

FileStamp FileStamp::of(const std::filesystem::path& path) {
    return stamp_at(AT_FDCWD, path.c_str(), 0);
}

void FileStamp::wait_for_next_tick() const {
    using namespace std::chrono_literals;
    const std::chrono::nanoseconds grain = changed % 1s == 0s ? 1s : 1ns;
    const auto deadline = std::chrono::steady_clock::now() + grain + 20ms;  // a server may be ahead
    while (file_clock() < changed + grain && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(500us);
    }
}

}  // namespace lusolve
