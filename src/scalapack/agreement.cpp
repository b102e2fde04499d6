#include "scalapack/agreement.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "lusolve/matrix.hpp"
#include "scalapack/arguments.hpp"

namespace lusolve::scalapack {
namespace {

/// What a rank tells the root, and the root answers. The numbers are all integers, but travel as
/// the entries of a matrix: the library's calls end whatever other ranks do, and MPI's do not.
struct Ballot {
    double type;
    double routine;
    double info;
    double backend;
    double mixed;  ///< In the answer: 1 if the ranks are in different routines.
    std::array<double, 25> arguments;
};

constexpr Index ballot_length = sizeof(Ballot) / sizeof(double);

/// The objection to the earlier argument.
int earlier(int a, int b) {
    if (a == 0 || b == 0) return a + b;
    const auto place = [](int info) { return info < -100 ? -info : -100 * info; };
    return place(a) < place(b) ? a : b;
}

Ballot count(const std::vector<Ballot>& ballots, const std::vector<GlobalArgument>& arguments) {
    static_assert(BackendKind::cpu > BackendKind::cuda &&
                  BackendKind::cuda > BackendKind::automatic);
    Ballot result = ballots.front();
    for (const Ballot& ballot : ballots) {
        if (ballot.type != result.type || ballot.routine != result.routine) result.mixed = 1;
        result.backend = std::max(result.backend, ballot.backend);
        result.info = earlier(int(result.info), int(ballot.info));
        for (std::size_t k = 0; k < arguments.size(); ++k) {
            if (ballot.arguments.at(k) == arguments[k].value) continue;
            result.info = earlier(int(result.info), arguments[k].objection);
        }
    }
    return result;
}

/// Collective. The root counts all ballots, and every rank gets the result.
Ballot hold_vote(Context& context, Ballot mine, const std::vector<GlobalArgument>& arguments) {
    const Index rows = ballot_length * context.grid().rows;
    auto box = Matrix<double>::wrap(context, rows, context.grid().cols, {ballot_length, 1},
                                    reinterpret_cast<double*>(&mine), ballot_length);
    std::vector<Ballot> all(context.rank() == 0 ? context.size() : 0);
    box.gather(reinterpret_cast<double*>(all.data()), rows);
    if (!all.empty()) std::ranges::fill(all, count(all, arguments));
    box.scatter(reinterpret_cast<double*>(all.data()), rows);
    return mine;
}

/// Collective, and a quarter of the cost of a vote. The library refuses a call whose arguments
/// differ between ranks, so this makes an empty matrix whose block sizes are the ballot's digest.
bool is_unanimous(Context& context, const Ballot& mine) {
    const std::uint64_t digest =
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(&mine), sizeof mine});
    constexpr std::uint64_t blocks = 1U << 30U;
    try {
        const Matrix<double> token(
            context, 0, 0, {Index(1 + digest % blocks), Index(1 + digest / blocks % blocks)});
        return true;
    } catch (const Error& error) {
        if (error.status() != Status::invalid_input) throw;
        return false;
    }
}

}  // namespace

Agreement agree(Context& context, const Call& call, const Grid& grid, BackendKind wanted) {
    const std::vector<GlobalArgument> arguments = global_arguments(call);
    Ballot mine{.type = double(call.type),
                .routine = double(call.routine),
                .info = double(local_objection(call, grid)),
                .backend = double(wanted)};
    for (std::size_t k = 0; k < arguments.size(); ++k) mine.arguments.at(k) = arguments[k].value;

    const Ballot result = is_unanimous(context, mine) ? mine : hold_vote(context, mine, arguments);
    if (result.mixed != 0) {
        throw Error(Status::invalid_input, "the ranks of the grid called different routines");
    }
    return {int(result.info), BackendKind(int(result.backend))};
}

}  // namespace lusolve::scalapack
