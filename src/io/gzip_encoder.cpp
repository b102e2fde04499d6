#include "io/gzip_encoder.hpp"

#include <array>
#include <new>

namespace lusolve {

GzipEncoder::GzipEncoder(AtomicFile& file) : file_(file) {
    constexpr int gzip_window = MAX_WBITS + 16;
    constexpr int memory_level = 8;
    // Digits hardly repeat: a slower level would gain little.
    const int code = deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, gzip_window, memory_level,
                                  Z_DEFAULT_STRATEGY);
    if (code != Z_OK) throw std::bad_alloc();
}

GzipEncoder::~GzipEncoder() {
    deflateEnd(&stream_);
}

void GzipEncoder::compress(std::string_view text, int flush) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));  // only read
    stream_.avail_in = static_cast<uInt>(text.size());
    std::array<Bytef, 64 * KiB> output;
    do {
        stream_.next_out = output.data();
        stream_.avail_out = output.size();
        deflate(&stream_, flush);  // cannot fail on an initialized stream
        file_.write(std::as_bytes(std::span(output.data(), stream_.next_out)));
    } while (stream_.avail_out == 0);
}

}  // namespace lusolve
