#include "grid/error.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>

namespace lusolve {

std::string_view name_of(Status status) {
    switch (status) {
        case Status::ok: return "ok";
        case Status::invalid_input: return "invalid_input";
        case Status::singular: return "singular";
        case Status::inaccurate: return "inaccurate";
        case Status::resource: return "resource";
        case Status::rank_lost: return "rank_lost";
        case Status::interrupted: return "interrupted";
        case Status::ill_conditioned: return "ill_conditioned";
    }
    return "unknown";
}

Error to_error(const std::exception_ptr& exception) {
    try {
        std::rethrow_exception(exception);
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {Status::resource, "out of host memory; use more hosts or ask for more memory"};
    } catch (const std::exception& error) {
        return failure(Status::resource, "unexpected exception: {}", error.what());
    } catch (...) {
        return {Status::resource, "unexpected exception of an unknown type"};
    }
}

std::string format_bytes(double bytes) {
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) return fmt::format("{:.0f} bytes", bytes);
    const int unit = std::min(std::ilogb(bytes) / 10, static_cast<int>(units.size()));
    return fmt::format("{:.2f} {}", std::ldexp(bytes, -10 * unit), units.at(unit - 1));
}

}  // namespace lusolve
