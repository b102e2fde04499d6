#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "grid/view.hpp"

namespace lusolve {

/// Told how much of a read is done. It may throw, or be empty.
using ReadProgress = std::function<void(double fraction_done)>;

/// Reports progress once for each MiB of work.
class Pacemaker {
public:
    Pacemaker(const ReadProgress& progress, std::function<double()> fraction_done)
        : progress_(progress), fraction_done_(std::move(fraction_done)) {}

    void count(Index bytes) {
        bytes_ += bytes;
        if (bytes_ < MiB) return;
        bytes_ = 0;
        if (progress_) progress_(fraction_done_());
    }

    /// For a large sparse matrix this is most of the work.
    template <class T>
    void fill_with_zeros(View<T> local) {
        if (local.empty()) return;
        for (Index j = 0; j < local.cols; ++j) {
            std::fill_n(&local(0, j), local.rows, T{0});
            count(local.rows * size_of<T>);
        }
    }

private:
    const ReadProgress& progress_;
    std::function<double()> fraction_done_;
    Index bytes_ = 0;
};

}  // namespace lusolve
