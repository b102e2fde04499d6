#pragma once

#include "comm/backend.hpp"
#include "faults/injector.hpp"

namespace lusolve::testing {

/// `test_backend`, with a device and a channel that pass all their points to `injector`.
Backend faulty_backend(Injector& injector);

}  // namespace lusolve::testing
