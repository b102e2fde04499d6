#include "grid/error.hpp"

#include <array>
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
    std::size_t unit = 0;
    for (bytes /= 1024; bytes >= 1024 && unit + 1 < units.size(); bytes /= 1024) ++unit;
    return fmt::format("{:.2f} {}", bytes, units.at(unit));
}

}  // namespace lusolve
