#include "io/bytes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

namespace lusolve {
namespace {

class PlainBytes final : public Bytes {
public:
    explicit PlainBytes(InputFile file) : file_(std::move(file)) {}

    void read(Index offset, std::span<std::byte> bytes) override { file_.read(offset, bytes); }

    void scatter(Index offset, std::span<const std::span<std::byte>> parts) override {
        // The kernel takes 1024 parts a call, so shorter ones would make short reads.
        if (parts[parts.size() / 2].size() < 2 * KiB) return Bytes::scatter(offset, parts);
        file_.scatter(offset, parts);
    }

private:
    InputFile file_;
};

template <class Integer>
Index read_integer(Bytes& source, Index offset, bool swapped) {
    std::array<std::byte, sizeof(Integer)> bytes{};
    source.read(offset, bytes);
    if (swapped) std::ranges::reverse(bytes);
    return std::bit_cast<Integer>(bytes);
}

}  // namespace

void Bytes::scatter(Index offset, std::span<const std::span<std::byte>> parts) {
    if (parts.size() == 1) return read(offset, parts.front());
    std::size_t total = 0;
    for (const auto& part : parts) total += part.size();
    joined_.resize(std::max(joined_.size(), total));
    read(offset, std::span(joined_).first(total));
    const std::byte* next = joined_.data();
    for (const auto& part : parts) {
        std::copy_n(next, part.size(), part.begin());
        next += part.size();
    }
}

std::string Bytes::text_at(Range place) {
    std::string text(place.size(), '\0');
    read(place.begin, std::as_writable_bytes(std::span(text)));
    return text;
}

Index Bytes::integer_at(Index offset, Index size, bool swapped) {
    return size == 4 ? read_integer<std::int32_t>(*this, offset, swapped)
                     : read_integer<std::int64_t>(*this, offset, swapped);
}

std::shared_ptr<Bytes> plain_bytes(InputFile file) {
    return std::make_shared<PlainBytes>(std::move(file));
}

void SequentialBytes::read(Index offset, std::span<std::byte> bytes) {
    for (bool has_more = skip_to(offset); !bytes.empty();) {
        if (!has_more) {
            throw file_.error("truncated: the compressed data end after {} bytes", position_);
        }
        const Index count = advance(bytes.first(std::min<std::size_t>(bytes.size(), MiB)));
        bytes = bytes.subspan(count);
        has_more = count > 0;
    }
}

void SequentialBytes::verify() {
    if (!is_verified_) skip_to(std::numeric_limits<Index>::max());
    is_verified_ = true;
}

Index SequentialBytes::advance(std::span<std::byte> bytes) {
    const Index before = std::exchange(position_, -1);
    const Index count = take(bytes);
    position_ = before + count;
    if (position_ / MiB != before / MiB) pulse_();
    return count;
}

bool SequentialBytes::skip_to(Index offset) {
    if (position_ < 0 || offset < position_) {
        restart();
        position_ = 0;
    }
    std::array<std::byte, 64 * KiB> ignored;
    while (position_ < offset) {
        const Index count = std::min(offset - position_, std::ssize(ignored));
        if (advance(std::span(ignored).first(count)) == 0) return false;
    }
    return true;
}

}  // namespace lusolve
