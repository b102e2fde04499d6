#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/input_file.hpp"
#include "io/npy_dtype.hpp"

namespace lusolve {

/// The bytes that hold an array: those of a file, or what is left of them once they are
/// decompressed or rid of record markers.
class Bytes {
public:
    virtual ~Bytes() = default;

    /// Fills all of `bytes` from `offset` on, or throws.
    virtual void read(Index offset, std::span<std::byte> bytes) = 0;

    /// One read that fills the parts in turn.
    virtual void scatter(Index offset, std::span<const std::span<std::byte>> parts);

    /// Whether reaching a byte costs as much as reading all before it.
    virtual bool is_sequential() const { return false; }

    /// Throws if a checksum over all the bytes fails.
    virtual void verify() {}

    std::string text_at(Range place);

    /// A signed integer of 4 or 8 bytes.
    Index integer_at(Index offset, Index size, bool swapped);

private:
    std::vector<std::byte> joined_;
};

/// The file as it is.
std::shared_ptr<Bytes> plain_bytes(InputFile file);

/// Bytes that come out of a decompressor. Going back starts it again.
class SequentialBytes : public Bytes {
public:
    void read(Index offset, std::span<std::byte> bytes) final;
    bool is_sequential() const final { return true; }
    void verify() final;

protected:
    SequentialBytes(InputFile file, std::function<void()> pulse)
        : file_(std::move(file)), pulse_(std::move(pulse)) {}

    const InputFile& file() const { return file_; }

private:
    virtual void restart() = 0;

    /// Fills some of `bytes`, and returns how many. 0 at the end, once the checksum has passed.
    virtual Index take(std::span<std::byte> bytes) = 0;

    Index advance(std::span<std::byte> bytes);

    /// Returns false if the end comes first.
    bool skip_to(Index offset);

    InputFile file_;
    std::function<void()> pulse_;
    Index position_ = -1;  ///< Negative before the start, and after an error.
    bool is_verified_ = false;
};

/// No stream of deflate expands by more than this.
constexpr Index max_inflation = 1032;

/// Numbers that lie one after the other.
struct Sequence {
    std::shared_ptr<Bytes> bytes;
    NpyDtype dtype;
    Index offset = 0;
    Index count = 0;

    Index offset_of(Index k) const { return offset + k * dtype.size; }
};

}  // namespace lusolve
