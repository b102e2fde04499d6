#pragma once

#include <string>

#include "factor/lu.hpp"
#include "plan/job.hpp"
#include "plan/machine.hpp"

/// The memory that a job takes, found by letting the real code allocate on a stand-in for the first
/// rank's device. What takes a team is collective.
namespace lusolve::plan {

/// Bytes of device memory.
struct Footprint {
    double matrix = 0;
    double sides = 0;  ///< B and X.
    double workspace = 0;
    double on_host = 0;  ///< Not among them: a streamed A.

    double total() const { return matrix + sides + workspace; }

    /// With a little to spare for short lists and the allocator's rounding.
    double needed() const;
};

/// The least that the job runs in: in native precision, with native products and no copy of A.
Footprint least_footprint(Team& team, const Tuning& tuning, const Job& job);

/// The same without the elimination's workspace: a lower bound that costs nothing for any n.
Footprint bare_footprint(const Tuning& tuning, const Job& job);

/// The bytes that each of that many ranks may take, under the job's own limit.
double room_on(const Machine& machine, int gpus, const Job& job);

/// The GPU back end's, where emulated products gain only in the types that have rates for them.
Tuning tuning_for(const Card& card);

/// What a `Solver` makes of the room that it finds.
struct Method {
    LuMethod lu;
    ScalarType type = ScalarType::d;  ///< Of the factors.
    std::string fallback;             ///< Why it gave mixed precision up.
    Footprint footprint;              ///< Without the copy of A that it keeps if it can.
};

/// Whether the hosts hold the job's A, and the devices have the room to stream it.
bool can_stream(const Machine& machine, const Job& job);

/// Throws `resource` unless the job fits. One that is streamed must be one that can be.
Method method_on(Team& team, const Machine& machine, const Job& job);

}  // namespace lusolve::plan
