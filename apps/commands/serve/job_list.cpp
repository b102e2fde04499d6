#include "commands/serve/job_list.hpp"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grid/error.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

bool same_regular_file(int first, int second) {
    struct stat a {};
    struct stat b {};
    return ::fstat(first, &a) == 0 && ::fstat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

void await_descriptor(int descriptor, short events, const Pulse& pulse) {
    constexpr int milliseconds_between_pulses = 100;
    for (pollfd watched{descriptor, events, 0}; watched.revents == 0; pulse()) {
        if (::poll(&watched, 1, milliseconds_between_pulses) < 0 && errno != EINTR) {
            throw failure(Status::resource, "cannot wait: {}", describe_errno(errno));
        }
    }
}

JobList::JobList(const std::filesystem::path& path) {
    const bool is_stdin = path.empty() || path == "-";
    name_ = is_stdin ? "stdin" : path.string();
    descriptor_ = Descriptor(is_stdin ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!descriptor_.is_open()) {
        throw failure(Status::invalid_input, "{}: cannot open: {}", name_, describe_errno(errno));
    }
    is_file_ = !is_stdin && std::filesystem::is_regular_file(path);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (!same_regular_file(descriptor_.get(), stream)) continue;
        throw failure(Status::invalid_input, "{}: {} goes to the job list; send it elsewhere",
                      name_, stream == STDOUT_FILENO ? "stdout" : "stderr");
    }
}

std::string JobList::next(const Pulse& pulse) {
    for (std::string line; take_line(line, pulse);) {
        ++line_number_;
        std::string_view text = line;
        if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
        text = trim(text);
        if (text.starts_with('#') || text.starts_with("//")) continue;
        if (line.size() > max_line_bytes) return line;
        if (!text.empty()) return std::string(text);
    }
    return "";
}

bool JobList::take_line(std::string& line, const Pulse& pulse) {
    for (;;) {
        const std::size_t end = pending_.find('\n');
        const bool is_whole = end != std::string::npos;
        if (!is_whole && pending_.size() <= max_line_bytes && read_more(pulse)) continue;
        if (pending_.empty()) return false;
        line = pending_.substr(0, std::min(end, max_line_bytes + 1));
        pending_.erase(0, is_whole ? end + 1 : end);
        if (!std::exchange(in_overlong_line_, !is_whole)) return true;
    }
}

bool JobList::read_more(const Pulse& pulse) {
    std::array<char, 4096> piece{};
    while (!at_end_) {
        await_descriptor(descriptor_.get(), POLLIN, pulse);
        const Index count = ::read(descriptor_.get(), piece.data(), piece.size());
        if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (count < 0) {
            throw failure(Status::invalid_input, "{}: cannot read: {}", name_,
                          describe_errno(errno));
        }
        pending_.append(piece.data(), count);
        at_end_ = count == 0;
        break;
    }
    return !at_end_;
}

}  // namespace lusolve::cli
