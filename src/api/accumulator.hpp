#pragma once

#include <bit>

#include "api/matrix_state.hpp"
#include "comm/staging.hpp"

namespace lusolve::detail {

/// Adds numbers to single entries of this rank's array. The same additions give the same bits.
///
/// For a device they are summed on the host first, so that a batch names each entry once, and
/// the order in which the device takes them does not matter. For bodies.
template <class T>
class Accumulator {
public:
    Accumulator(Engine& engine, const MatrixState& matrix)
        : engine_(engine),
          array_(reinterpret_cast<T*>(matrix.spread().array)),
          ld_(matrix.spread().ld) {
        const View<T> held = matrix.held<T>();
        if (!matrix.is_on_device() || held.empty()) return;
        batch_ = std::min(held.rows * held.cols, largest_batch);
        length_ = ld_ * matrix.spread().cols.held().end;
        table_.assign(std::bit_ceil(std::size_t(4 * batch_)), vacant);
        places_on_device_ = engine.memory().allocate<Index>(batch_, "the assembly");
        sums_on_device_ = engine.memory().allocate<T>(2 * batch_, "the assembly");
    }

    /// By the local indices of the whole array.
    void add(Index row, Index col, T value) {
        const Index place = row + col * ld_;
        if (batch_ == 0) {
            array_[place] += value;
            return;
        }
        std::int32_t& number = number_of(place);
        if (number != vacant) {
            sums_[number] += value;
            return;
        }
        number = std::int32_t(places_.size());
        places_.push_back(place);
        sums_.push_back(value);
        if (std::ssize(places_) == batch_) flush();
    }

    /// Queues what is left.
    void flush() {
        if (places_.empty()) return;
        const Index count = std::ssize(places_);
        const View<T> whole = dense_view(array_, length_, 1);
        const View<T> more = dense_view(sums_on_device_.get(), count, 1);
        const View<T> entries = dense_view(sums_on_device_.get() + count, count, 1);
        upload(engine_, Lane::lead, places_, places_on_device_.get());
        upload(engine_, Lane::lead, sums_, more.data);
        Kernels<T>& kernels = engine_.kernels<T>();
        Queue& queue = engine_.queue(Lane::lead);
        kernels.gather_rows(queue, whole, places_on_device_.get(), entries);
        kernels.add(queue, more, entries);
        kernels.scatter_rows(queue, entries, places_on_device_.get(), whole);
        places_.clear();
        sums_.clear();
        std::ranges::fill(table_, vacant);
    }

private:
    /// Its table stays in a core's cache.
    static constexpr Index largest_batch = Index{1} << 16;
    static constexpr std::int32_t vacant = -1;

    /// Fibonacci hashing, with linear probing.
    std::int32_t& number_of(Index place) {
        for (std::size_t at = std::uint64_t(place) * 0x9e3779b97f4a7c15 >> 40U;; ++at) {
            std::int32_t& number = table_[at & (table_.size() - 1)];
            if (number == vacant || places_[number] == place) return number;
        }
    }

    Engine& engine_;
    T* array_;
    Index ld_;
    Index length_ = 0;
    Index batch_ = 0;  ///< 0 for an array in host memory, which needs none.
    std::vector<std::int32_t> table_;
    std::vector<Index> places_;
    std::vector<T> sums_;
    Buffer<Index> places_on_device_;
    Buffer<T> sums_on_device_;
};

}  // namespace lusolve::detail
