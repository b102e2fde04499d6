#pragma once

#include <string_view>

#include <zlib.h>

#include "io/atomic_file.hpp"

namespace lusolve {

/// Compresses text into a file. Unlike gzwrite, it leaves writing, and its errors, to the file.
class GzipEncoder {
public:
    explicit GzipEncoder(AtomicFile& file);
    GzipEncoder(const GzipEncoder&) = delete;
    GzipEncoder& operator=(const GzipEncoder&) = delete;
    ~GzipEncoder();

    /// Takes less than 4 GiB at a time.
    void write(std::string_view text) { compress(text, Z_NO_FLUSH); }

    /// Ends the stream with its checksum.
    void finish() { compress({}, Z_FINISH); }

private:
    void compress(std::string_view text, int flush);

    AtomicFile& file_;
    z_stream stream_{};
};

}  // namespace lusolve
