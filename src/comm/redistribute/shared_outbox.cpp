#include "comm/redistribute/shared_outbox.hpp"

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comm/protocol/gather.hpp"

namespace lusolve {
namespace {

struct OpenFile {
    explicit OpenFile(int its_descriptor) : descriptor(its_descriptor) {}
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile() {
        if (descriptor >= 0) close(descriptor);
    }

    int descriptor;
};

/// How to find a process's file. It has no name, so that a killed job leaves nothing behind.
struct Address {
    int process = 0;
    int descriptor = -1;
    dev_t device = 0;
    ino_t inode = 0;
};

/// Null if it fails.
std::shared_ptr<std::byte> map(const OpenFile& file, Index bytes, int protection) {
    void* const memory = mmap(nullptr, bytes, protection, MAP_SHARED, file.descriptor, 0);
    if (memory == MAP_FAILED) return nullptr;
    return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
}

/// Passing the limit on file sizes would raise a signal.
bool resize(const OpenFile& file, Index bytes) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::cmp_greater_equal(limit.rlim_cur, bytes) &&
           ftruncate(file.descriptor, bytes) == 0;
}

Address address_of(const OpenFile& file) {
    struct stat status {};
    if (fstat(file.descriptor, &status) != 0) return {};
    return {getpid(), file.descriptor, status.st_dev, status.st_ino};
}

/// In another container the same process number means another process, so the file is checked.
std::shared_ptr<std::byte> map_to_read(const Address& address, Index bytes) {
    const std::string path = fmt::format("/proc/{}/fd/{}", address.process, address.descriptor);
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || status.st_dev != address.device ||
        status.st_ino != address.inode || status.st_size != bytes) {
        return nullptr;
    }
    return map(OpenFile(open(path.c_str(), O_RDONLY | O_CLOEXEC)), bytes, PROT_READ);
}

std::vector<int> find_partners(Engine& engine) {
    const std::vector<int> computing = engine.grid().members();
    const std::vector<std::string>& hosts = engine.team().roster().hosts;
    std::vector<int> partners = all_ranks(engine.team());
    std::erase_if(partners, [&](int rank) {
        const bool computes = std::ranges::count(computing, rank) > 0;
        return hosts[rank] != hosts[engine.team().rank()] || computes == engine.computes();
    });
    return partners;
}

}  // namespace

SharedOutbox::SharedOutbox(Engine& engine, Index bytes) {
    Team& team = engine.team();
    if (std::ssize(engine.grid().members()) == team.size()) return;

    const std::vector<int> partners = find_partners(engine);
    const OpenFile file(partners.empty() ? -1 : memfd_create("lusolve-outbox", MFD_CLOEXEC));
    if (resize(file, bytes)) mine_ = map(file, bytes, PROT_READ | PROT_WRITE);

    const std::vector<Address> addresses = all_gather(team, address_of(file));
    theirs_.resize(team.size());
    for (const int rank : partners) theirs_[rank] = map_to_read(addresses[rank], bytes);
    const auto missing =
        std::ranges::count_if(partners, [&](int rank) { return !mine_ || !theirs_[rank]; });
    if (std::ranges::max(all_gather(team, missing)) > 0) *this = {};
}

}  // namespace lusolve
