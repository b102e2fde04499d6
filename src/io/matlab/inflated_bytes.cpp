#include "io/matlab/inflated_bytes.hpp"

#include <algorithm>
#include <new>

#include <zlib.h>

namespace lusolve {
namespace {

class InflatedBytes final : public SequentialBytes {
public:
    InflatedBytes(const InputFile& of, Range place, const std::function<void()>& pulse)
        : SequentialBytes(of, pulse), place_(place) {
        if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
    }
    InflatedBytes(const InflatedBytes&) = delete;
    InflatedBytes& operator=(const InflatedBytes&) = delete;
    ~InflatedBytes() override { inflateEnd(&stream_); }

private:
    void restart() override {
        inflateReset(&stream_);
        stream_.avail_in = 0;
        next_ = place_.begin;
    }

    Index take(std::span<std::byte> bytes) override {
        stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
        stream_.avail_out = static_cast<uInt>(bytes.size());
        for (int code = Z_OK; code == Z_OK && stream_.avail_out > 0;) {
            if (stream_.avail_in == 0) refill();
            code = inflate(&stream_, Z_NO_FLUSH);
            if (code == Z_MEM_ERROR) throw std::bad_alloc();
            if (code != Z_OK && code != Z_STREAM_END) {
                throw file().error("the compressed data are {}",
                                   code == Z_BUF_ERROR ? "truncated" : "damaged");
            }
        }
        return std::ssize(bytes) - stream_.avail_out;
    }

    /// Little at first, which is all that a look at the header needs.
    void refill() {
        input_.resize(std::min(next_ == place_.begin ? KiB : MiB, place_.end - next_));
        file().read(next_, input_);
        next_ += std::ssize(input_);
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
        stream_.avail_in = static_cast<uInt>(input_.size());
    }

    Range place_;
    Index next_ = 0;
    std::vector<std::byte> input_;
    z_stream stream_{};
};

}  // namespace

std::shared_ptr<Bytes> inflated_bytes(const InputFile& file, Range place,
                                      const std::function<void()>& pulse) {
    return std::make_shared<InflatedBytes>(file, place, pulse);
}

}  // namespace lusolve
