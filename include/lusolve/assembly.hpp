#pragma once

#include <functional>
#include <span>

#include "lusolve/types.hpp"

namespace lusolve {

/// Some entries of a matrix: `(*this)(i, j)` is the one in row `rows[i]` and column `cols[j]`.
template <class T>
struct Block {
    std::span<const Index> rows;
    std::span<const Index> cols;
    T* data = nullptr;  ///< Column-major.
    Index ld = 0;

    T& operator()(Index i, Index j) const { return data[i + j * ld]; }
};

template <class T>
using BlockFunction = std::function<void(const Block<T>&)>;

/// Gets a block whose indices and entries are all on the GPU, and a cudaStream_t.
template <class T>
using DeviceFunction = std::function<void(const Block<T>&, void* stream)>;

/// Ranks may differ in these.
struct FillOptions {
    /// How many threads the library starts, each to fill one block at a time. With 0 the calling
    /// thread fills them all, and may share each among threads of its own.
    int threads = 0;

    /// The most rows, and the most columns, of a block. 0 lets the library choose, up to 512.
    Index block = 0;
};

/// Takes what one rank adds to a matrix.
template <class T>
class Assembler {
public:
    /// Adds the block to the matrix, whichever ranks hold those entries. Indices may repeat. Only
    /// the callback's own thread may call it. If it throws, the callback should end.
    virtual void add(const Block<const T>& block) = 0;

protected:
    ~Assembler() = default;
};

}  // namespace lusolve
