#pragma once

/// OpenBLAS maps a large buffer for each of its threads. Where `ulimit -v` leaves no room, it tries
/// again for ever, and at exit it waits for the threads that are trying.
namespace lusolve {

/// Throws `resource` unless there is room for one more buffer and `bytes` beside it, which also
/// shows that no thread lacks one. After a refusal the process will not hang at exit.
void require_address_space(double bytes, const char* purpose);

/// Makes OpenBLAS map the caller's buffer now, the first time, or throws likewise.
void map_blas_buffer();

}  // namespace lusolve
