#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "grid/error.hpp"

namespace lusolve {

struct TeamOptions {
    /// Seconds that a rank may be silent or absent. 0 waits for ever.
    double timeout = 300;

    /// Where the caller's signal handler puts the signal's number. While it is not 0, calls end
    /// as `interrupted`.
    const std::atomic<int>* signal = nullptr;

    /// Takes warnings, such as who is being waited for.
    std::function<void(const std::string&)> warn;

    /// Takes the diagnosis on one rank, just before MPI_Abort. By default it goes to stderr.
    std::function<void(const Error&)> before_abort;
};

/// A log that fails is no reason to stop.
inline void warn(const TeamOptions& options, const std::string& text) noexcept {
    try {
        if (options.warn) options.warn(text);
    } catch (...) {
        return;
    }
}

}  // namespace lusolve
