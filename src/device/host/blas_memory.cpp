#include "device/host/blas_memory.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

#include <unistd.h>

#include "device/host/blas.hpp"
#include "device/host/host_memory.hpp"
#include "grid/error.hpp"

namespace lusolve {
namespace {

constexpr double buffer_bytes = 132 * MiB;

/// The rest of `exit` gets this long.
constexpr unsigned exit_seconds = 3;

std::atomic<int> exit_code = 0;

void bound_the_exit(int code, void* /*unused*/) {
    exit_code = code;
    static_cast<void>(std::fflush(nullptr));
    static_cast<void>(std::signal(SIGALRM, [](int) { std::_Exit(exit_code); }));
    alarm(exit_seconds);
}

}  // namespace

void require_address_space(double bytes, const char* purpose) {
    const double left = unmapped_address_space();
    if (left >= buffer_bytes + bytes) return;
    static std::once_flag once;
    if (left < buffer_bytes && openblas_get_num_threads() > 1) {
        std::call_once(once, on_exit, bound_the_exit, nullptr);
    }
    throw failure(Status::resource,
                  "{} needs {} of address space, but ulimit -v leaves {}; raise it, or lower "
                  "OPENBLAS_NUM_THREADS",
                  purpose, format_bytes(buffer_bytes + bytes), format_bytes(left));
}

void map_blas_buffer() {
    static std::atomic<bool> is_mapped = false;
    if (is_mapped) return;
    require_address_space(0, "OpenBLAS");
    // Products this small would do without the buffer, but no triangular solve does.
    std::vector<double> zeros(8);
    blas::solve_triangle(Triangle::unit_lower, dense_view(zeros.data(), 2, 2),
                         dense_view(zeros.data() + 4, 2, 2));
    is_mapped = true;
}

}  // namespace lusolve
