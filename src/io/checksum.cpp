#include "io/checksum.hpp"

#include <algorithm>

#include <zlib.h>

namespace lusolve {

void Checksum::add(Index bytes, const std::function<void(std::span<std::byte>)>& read) {
    const Index piece = pieces_++;
    if (piece % readers_ == reader_) {
        buffer_.resize(bytes);
        read(buffer_);
        const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(buffer_.data()), bytes);
        share_ += crc * (2 * piece + 1);  // so that the order of the pieces counts
    }
    bytes_since_pulse_ += bytes;
    if (bytes_since_pulse_ < MiB) return;
    bytes_since_pulse_ = 0;
    pulse_();
}

void Checksum::add(std::string_view text) {
    add(std::ssize(text), [&](std::span<std::byte> bytes) {
        std::ranges::copy(std::as_bytes(std::span(text)), bytes.begin());
    });
}

}  // namespace lusolve
