#pragma once

#include <array>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "comm/collectives.hpp"
#include "comm/home.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// The device memory that the blocks of a streamed matrix pass through.
template <class T>
struct DoubleBuffer {
    /// For bodies.
    DoubleBuffer(Engine& engine, const Layout& layout, Index width) : columns(width) {
        for (Buffer<T>& half : halves) {
            half = engine.memory().allocate<T>(packed_size(layout.rows.local_size(), columns),
                                               "streaming");
        }
    }

    Index columns;  ///< The local ones that each half holds. The same on all ranks.
    std::array<Buffer<T>, 2> halves;
};

/// This rank's part of a distributed matrix: in device memory, or streamed from a home. Work that
/// goes through a `BlockStream` takes either.
template <class T>
class DeviceMatrix {
public:
    /// Collective. Allocates, and leaves the entries undefined. `name` is for messages.
    DeviceMatrix(Engine& engine, const Layout& layout, std::string_view name);

    /// Wraps device memory that someone else owns.
    DeviceMatrix(const Layout& layout, View<T> local) : layout_(layout), local_(local) {}

    /// A streamed matrix. Others may share its buffer, if no two are streamed at once.
    DeviceMatrix(const Layout& layout, std::shared_ptr<Home<T>> home,
                 std::shared_ptr<const DoubleBuffer<T>> buffer)
        : layout_(layout), home_(std::move(home)), buffer_(std::move(buffer)) {}

    const Layout& layout() const { return layout_; }
    Index rows() const { return layout_.rows.size; }
    Index cols() const { return layout_.cols.size; }

    bool is_streamed() const { return home_ != nullptr; }
    Home<T>& home() const { return *home_; }
    const std::shared_ptr<const DoubleBuffer<T>>& buffer() const { return buffer_; }

    /// These are not for a streamed matrix.
    View<T> local() { return resident(); }
    View<const T> local() const { return resident(); }
    Window<T> whole() { return {layout_, {0, rows()}, {0, cols()}, local()}; }

    /// This rank's part of a block, which is given by global indices.
    View<T> part(Range r, Range c) {
        return local().block(layout_.rows.local(r), layout_.cols.local(c));
    }
    View<const T> part(Range r, Range c) const {
        return local().block(layout_.rows.local(r), layout_.cols.local(c));
    }

    /// The same entries, for as long as this lives.
    DeviceMatrix borrowed() const {
        return is_streamed() ? DeviceMatrix(layout_, home_, buffer_)
                             : DeviceMatrix(layout_, local_);
    }

    bool is(const DeviceMatrix& other) const {
        return home_ == other.home_ && local_.data == other.local_.data;
    }

    /// The memory that the first constructor takes on this rank, and how it lays that out.
    static double bytes_needed(const Layout& layout);
    static Index entries_needed(const Layout& layout);
    static View<T> padded_view(T* memory, const Layout& layout);

private:
    View<T> resident() const {
        if (is_streamed()) throw std::logic_error("a streamed matrix is not on the device");
        return local_;
    }

    Layout layout_;
    Buffer<T> storage_;
    View<T> local_;
    std::shared_ptr<Home<T>> home_;
    std::shared_ptr<const DoubleBuffer<T>> buffer_;
};

/// Begins the signature of a call on matrices of T.
template <class T>
Signature signature_for(std::string_view call) {
    return Signature(call).with("the type", letter_of(type_of<T>));
}

/// Throws `invalid_input` unless `layout` describes a matrix on this grid.
void check_layout(const ProcessGrid& grid, const Layout& layout, std::string_view name);

/// Collective. Copies between two matrices of one layout.
template <class T>
void copy(Engine& engine, const DeviceMatrix<T>& from, DeviceMatrix<T>& to);

/// Collective. Fills A from a formula.
template <class T>
void generate(Engine& engine, const Generator& generator, DeviceMatrix<T>& A);

}  // namespace lusolve
