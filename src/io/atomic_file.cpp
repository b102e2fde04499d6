#include "io/atomic_file.hpp"

#include <cerrno>
#include <cstdint>
#include <cstdio>

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

namespace lusolve {
namespace {

namespace fs = std::filesystem;

Error unwritable(const fs::path& path, int code) {
    const bool no_room = code == ENOSPC || code == EDQUOT;
    return failure(no_room ? Status::resource : Status::invalid_input, "{}: cannot write: {}",
                   path.string(), describe_errno(code));
}

/// The status of the file that `path` would replace, if there is one and it may be replaced.
fs::file_status check_replaceable(const fs::path& path) {
    if (path.empty()) throw failure(Status::invalid_input, "the output file's name is empty");
    std::error_code trouble;
    const fs::file_status status = fs::status(path, trouble);
    if (status.type() == fs::file_type::not_found) return status;
    if (trouble) throw unwritable(path, trouble.value());
    if (!fs::is_regular_file(status)) {
        throw failure(Status::invalid_input, "{}: is {}; the output must be a regular file",
                      path.string(), describe_special(status.type()));
    }
    if (::access(path.c_str(), W_OK) != 0) throw unwritable(path, errno);
    return status;
}

/// Where a chain of symbolic links ends. Unlike with fs::canonical, nothing need be there yet.
fs::path follow_links(fs::path path) {
    constexpr int max_links = 40;  // the kernel's own limit
    for (int links = 0; links < max_links; ++links) {
        std::error_code not_a_link;
        const fs::path next = fs::read_symlink(path, not_a_link);
        if (not_a_link) break;
        path = path.parent_path() / next;
    }
    return path;
}

/// Random, since jobs on other hosts may share both the folder and the process id.
std::uint64_t new_tag() {
    std::uint64_t tag = 0;
    if (::getentropy(&tag, sizeof(tag)) != 0) tag = ::getpid();
    return tag;
}

fs::path hidden_beside(const fs::path& target, std::uint64_t tag) {
    return target.parent_path() / fmt::format(".lusolve-{:016x}.tmp", tag);
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path)
    : path_(path),
      target_(follow_links(path)),
      tag_(new_tag()),
      temporary_(hidden_beside(target_, tag_)),
      removes_(true) {
    const fs::file_status older = check_replaceable(path_);
    const auto mode = fs::exists(older) ? static_cast<mode_t>(older.permissions()) & 0777 : 0666;
    descriptor_ =
        Descriptor(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!descriptor_.is_open()) throw unwritable(path_, errno);

    // Undo the umask. A file system without modes may refuse, which does no harm.
    if (fs::exists(older)) ::fchmod(descriptor_.get(), mode);
}

AtomicFile::AtomicFile(const fs::path& path, std::uint64_t tag)
    : path_(path),
      target_(follow_links(path)),
      tag_(tag),
      temporary_(hidden_beside(target_, tag_)),
      removes_(false),
      descriptor_(::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC)) {
    if (descriptor_.is_open()) return;
    if (errno != ENOENT) throw unwritable(path_, errno);
    throw failure(Status::invalid_input,
                  "{}: this rank does not see the folder that rank 0 writes to; all ranks write "
                  "this file, so put it on a file system that all hosts share",
                  path_.string());
}

std::unique_ptr<AtomicFile> AtomicFile::try_to_join(const fs::path& path, std::uint64_t tag) try {
    return std::make_unique<AtomicFile>(path, tag);
} catch (const Error&) {
    return nullptr;
}

AtomicFile::~AtomicFile() {
    if (removes_) ::unlink(temporary_.c_str());
}

void AtomicFile::resize(Index bytes) {
    if (::ftruncate(descriptor_.get(), bytes) != 0) throw write_error(errno);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const Index count = ::pwrite(descriptor_.get(), bytes.data(), bytes.size(), position_);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) throw write_error(errno);
        bytes = bytes.subspan(count);
        position_ += count;
        written_ += count;
    }
}

void AtomicFile::finish() {
    if (!descriptor_.is_open()) return;
    const bool synced = ::fsync(descriptor_.get()) == 0 || errno == EINVAL;  // or cannot sync
    if (!synced || ::close(descriptor_.release()) != 0) throw write_error(errno);
}

void AtomicFile::commit() {
    finish();
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) throw write_error(errno);
    removes_ = false;
}

void AtomicFile::check_writable(const fs::path& path) {
    const AtomicFile trial(path);
}

Error AtomicFile::write_error(int code) const {
    std::error_code unknown;
    const auto space = static_cast<double>(fs::space(temporary_, unknown).available);
    return failure(Status::resource, "{}: cannot write: {} (after {}; free on its file system: {})",
                   path_.string(), describe_errno(code),
                   format_bytes(static_cast<double>(written_)),
                   unknown ? "unknown" : format_bytes(space));
}

}  // namespace lusolve
