#include "io/line_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <new>

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr unsigned chunk_bytes = 64 * KiB;

/// Once a file has proved long, it is read in pieces that suit a parallel file system.
constexpr unsigned long_chunk_bytes = MiB;

}  // namespace

void LineReader::Close::operator()(gzFile_s* stream) const {
    gzclose(stream);
}

LineReader::LineReader(const InputFile& file) : file_(file) {
    // zlib closes the descriptor that it is given, so it gets one of its own.
    Descriptor copy(::fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (!copy.is_open() || ::lseek(copy.get(), 0, SEEK_SET) != 0) {
        throw file_.error("cannot open: {}", describe_errno(errno));
    }
    stream_.reset(gzdopen(copy.get(), "rb"));
    if (!stream_) throw std::bad_alloc();
    copy.release();

    refill();
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (peek().starts_with(byte_order_mark)) taken_ = byte_order_mark.size();
}

std::optional<std::string_view> LineReader::next() {
    std::size_t length = peek().find('\n');
    while (length == std::string_view::npos && std::ssize(peek()) <= max_line_bytes && refill()) {
        length = peek().find('\n');
    }
    if (peek().empty()) return std::nullopt;

    const std::string_view line = peek().substr(0, length);
    taken_ = std::min(taken_ + line.size() + 1, buffer_.size());
    ++line_number_;
    if (std::ssize(line) > max_line_bytes) {
        throw error("the line is longer than the limit of {}: {}", format_bytes(max_line_bytes),
                    excerpt(line));
    }
    return line;
}

bool LineReader::is_compressed() const {
    return gzdirect(stream_.get()) == 0;
}

double LineReader::fraction_done() const {
    const Index unread = is_compressed() ? 0 : std::ssize(peek());
    const Index offset = std::clamp<Index>(gzoffset(stream_.get()) - unread, 0, file_.size());
    return static_cast<double>(offset) / static_cast<double>(file_.size());
}

bool LineReader::refill() {
    buffer_.erase(0, std::exchange(taken_, 0));
    const std::size_t kept = buffer_.size();
    const bool is_long = gztell(stream_.get()) >= long_chunk_bytes && !is_compressed();
    const unsigned wanted = is_long ? long_chunk_bytes : chunk_bytes;
    buffer_.resize(kept + wanted);
    const int count = gzread(stream_.get(), &buffer_[kept], wanted);
    buffer_.resize(kept + std::max(count, 0));

    // To gzread, a stream that was cut short just ends: only gzerror tells the difference,
    // and zlib 1.3.2 forgets it in the next read.
    int code = Z_OK;
    gzerror(stream_.get(), &code);
    const Index line = line_number_ + 1;
    switch (code) {
        case Z_OK: return count > 0;
        case Z_MEM_ERROR: throw std::bad_alloc();
        case Z_ERRNO: throw error_at(line, "cannot read: {}", describe_errno(errno));
        case Z_BUF_ERROR: throw error_at(line, "the gzip stream is truncated");
        default: throw error_at(line, "the gzip stream is damaged");
    }
}

}  // namespace lusolve
