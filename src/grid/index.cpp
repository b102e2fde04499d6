#include "grid/index.hpp"

#include <utility>

#include "grid/error.hpp"

namespace lusolve {

int narrow(Index value) {
    if (!std::in_range<int>(value)) {
        throw failure(Status::resource,
                      "a local dimension of {} is past the 32-bit limit of the vendor libraries; "
                      "use more ranks",
                      value);
    }
    return static_cast<int>(value);
}

}  // namespace lusolve
