#pragma once

#include <string_view>

#include "comm/engine.hpp"
#include "grid/scalar.hpp"

namespace lusolve {

/// This rank's part of a distributed matrix, in device memory.
template <class T>
class DeviceMatrix {
public:
    /// Collective. Allocates, and leaves the entries undefined. `name` is for messages.
    DeviceMatrix(Engine& engine, const Layout& layout, std::string_view name);

    /// Wraps device memory that someone else owns.
    DeviceMatrix(const Layout& layout, View<T> local) : layout_(layout), local_(local) {}

    const Layout& layout() const { return layout_; }
    Index rows() const { return layout_.rows.size; }
    Index cols() const { return layout_.cols.size; }

    View<T> local() { return local_; }
    View<const T> local() const { return local_; }

    /// This rank's part of a block, which is given by global indices.
    View<T> part(Range r, Range c) {
        return local_.block(layout_.rows.local(r), layout_.cols.local(c));
    }
    View<const T> part(Range r, Range c) const {
        return local_.block(layout_.rows.local(r), layout_.cols.local(c));
    }

    /// The same entries, for as long as this lives.
    DeviceMatrix borrowed() const { return {layout_, local_}; }

    /// The device memory that the constructor takes on this rank.
    static double bytes_needed(const Layout& layout);

private:
    Layout layout_;
    Buffer<T> storage_;
    View<T> local_;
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
