#include "io/input_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdint>
#include <vector>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace lusolve {

InputFile::InputFile(const std::filesystem::path& path) : name_(path.string()), label_(name_) {
    if (path.empty()) throw failure(Status::invalid_input, "the input file's name is empty");

    // Look before opening: opening a pipe would wait for its writer.
    std::error_code trouble;
    const auto type = std::filesystem::status(path, trouble).type();
    if (trouble) throw error("cannot open: {}", trouble.message());
    if (type != std::filesystem::file_type::regular) {
        throw error("is {}; the input must be a regular file that every rank can read",
                    describe_special(type));
    }

    descriptor_ = std::make_shared<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (descriptor_->is_open()) stamp_ = FileStamp::of(descriptor());
    if (stamp_ == FileStamp{}) throw error("cannot open: {}", describe_errno(errno));
    if (size() == 0) throw error("the file is empty");
}

void InputFile::read(Index offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const Index count = ::pread(descriptor(), bytes.data(), bytes.size(), offset);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) throw error("cannot read at byte {}: {}", offset, describe_errno(errno));
        if (count == 0) throw error("the file shrank from {} bytes while it was read", size());
        bytes = bytes.subspan(count);
        offset += count;
    }
}

void InputFile::scatter(Index offset, std::span<const std::span<std::byte>> parts) const {
    std::vector<iovec> places;
    for_each_piece(
        {0, std::ssize(parts)}, even_piece(std::ssize(parts), IOV_MAX, 1), [&](Range some) {
            const auto theirs = parts.subspan(some.begin, some.size());
            places.clear();
            for (const auto& part : theirs) places.push_back({part.data(), part.size()});
            Index done =
                std::max<Index>(::preadv(descriptor(), places.data(), int(some.size()), offset), 0);

            // `read` finishes a call that fell short, or says why it failed.
            for (const auto& part : theirs) {
                const Index filled = std::min(done, std::ssize(part));
                read(offset + filled, part.subspan(filled));
                done -= filled;
                offset += std::ssize(part);
            }
        });
}

void InputFile::keep_writers_out() const {
    if (::flock(descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        throw error("another program has the file open for writing; close it there first");
    }
}

void InputFile::let_writers_in() const {
    ::flock(descriptor(), LOCK_UN);
}

/// A lease for reading is refused while there is a writer.
bool InputFile::has_writer() const {
    ::fcntl(descriptor(), F_SETSIG, SIGURG);  // one that comes meanwhile would kill us with SIGIO
    if (::fcntl(descriptor(), F_SETLEASE, F_RDLCK) == 0) {
        ::fcntl(descriptor(), F_SETLEASE, F_UNLCK);
        return false;
    }
    struct statfs system {};
    if (errno != EAGAIN || ::fstatfs(descriptor(), &system) != 0) return false;

    // These also refuse any lease that their server has not granted.
    constexpr std::array<std::uint32_t, 3> remote{NFS_SUPER_MAGIC, 0xFF534D42 /* CIFS */,
                                                  0xFE534D42 /* SMB2 */};
    return std::ranges::count(remote, std::uint32_t(system.f_type)) == 0;
}

std::string InputFile::head(Index count) const {
    std::string bytes(std::min(count, size()), '\0');
    read(0, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

}  // namespace lusolve
