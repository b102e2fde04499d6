#include "api/c/calls.hpp"

#include <algorithm>
#include <array>

#include "api/context_state.hpp"

namespace lusolve::c {
namespace {

/// Of a fixed size, so that noting a lack of memory takes none.
thread_local std::array<char, 2048> last_message{};

lusolve_status note_failure(Status status, std::string_view message) noexcept {
    last_message[message.copy(last_message.data(), last_message.size() - 1)] = '\0';
    return static_cast<lusolve_status>(status);
}

/// Ranks that are in another call learn the reason from this one's name.
void share_refusal(Team& team, const Refusal& refusal) {
    team.call(Signature(fmt::format("a refused call ({})", refusal.what())),
              [&] { throw Error(refusal.status(), refusal.what()); });
}

}  // namespace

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
    if (ranks.context) share_refusal(detail::Access::state(*ranks.context)->team(), refusal);
}

void share_refusal(MPI_Comm comm, const Refusal& refusal) {
    Team team(comm);
    share_refusal(team, refusal);
}

}  // namespace lusolve::c

const char* lusolve_message() {
    return lusolve::c::last_message.data();
}
