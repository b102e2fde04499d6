#include "api/c/calls.hpp"

#include <algorithm>
#include <array>

#include "api/operation.hpp"

namespace lusolve::c {
namespace {

/// Of a fixed size, so that noting a lack of memory takes none.
thread_local std::array<char, 2048> last_message{};

lusolve_status note_failure(Status status, std::string_view message) noexcept {
    last_message[message.copy(last_message.data(), last_message.size() - 1)] = '\0';
    return static_cast<lusolve_status>(status);
}

std::int64_t in_lower_case(std::int64_t code) {
    return code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
}

}  // namespace

Op op_from(lusolve_op op) {
    switch (in_lower_case(op)) {
        case 'n': return Op::none;
        case 't': return Op::transpose;
        case 'c':
        case 'h': return Op::adjoint;
        default:
            refuse(
                "the transposition is {}, but it must be N for none, T for the transpose, or C "
                "or H for the conjugate transpose",
                detail::letter_or_number(op));
    }
}

ScalarType type_from(lusolve_type type) {
    for (const ScalarType known : {ScalarType::s, ScalarType::d, ScalarType::c, ScalarType::z}) {
        if (letter_of(known) == in_lower_case(type)) return known;
    }
    refuse(
        "the type is {}, but it must be LUSOLVE_FLOAT, _DOUBLE, _COMPLEX_FLOAT or _COMPLEX_DOUBLE",
        detail::letter_or_number(type));
}

std::string path_from(const char* path) {
    return &given(path, "the path");
}

void require_unused(std::span<const std::int64_t> reserved) {
    if (std::ranges::count(reserved, 0) == std::ssize(reserved)) return;
    refuse("the options did not begin as the defaults, or are for a later version of lusolve");
}

lusolve_status current_failure() noexcept try {
    const Error error = to_error(std::current_exception());
    return note_failure(error.status(), error.what());
} catch (...) {
    return note_failure(Status::resource, "out of host memory");
}

void share_refusal(Ranks& ranks, const Refusal& refusal) {
    if (ranks.context) detail::Access::state(*ranks.context)->team().refuse(refusal);
}

void share_refusal(MPI_Comm comm, const Refusal& refusal) {
    Team{comm}.refuse(refusal);
}

}  // namespace lusolve::c

const char* lusolve_message() {
    return lusolve::c::last_message.data();
}
