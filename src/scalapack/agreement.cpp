#include "scalapack/agreement.hpp"

#include <algorithm>
#include <vector>

#include "scalapack/arguments.hpp"

namespace lusolve::scalapack {
namespace {

/// The objection to the earlier argument.
int earlier(int a, int b) {
    if (a == 0 || b == 0) return a + b;
    const auto place = [](int info) { return info < -100 ? -info : -100 * info; };
    return place(a) < place(b) ? a : b;
}

}  // namespace

Agreement agree(Context& context, const Call& call, const Grid& grid, BackendKind wanted) {
    static_assert(BackendKind::cpu > BackendKind::cuda &&
                  BackendKind::cuda > BackendKind::automatic);
    enum Place : std::uint8_t { type, routine, info, backend, first_argument };
    const std::vector<GlobalArgument> arguments = global_arguments(call);
    std::vector<Index> mine{call.type, Index(call.routine), local_objection(call, grid),
                            Index(wanted)};
    for (const GlobalArgument& argument : arguments) mine.push_back(argument.value);
    mine.resize(first_argument + most_global_arguments);  // the others may be in another routine

    const std::vector<std::vector<Index>> all = context.all_gather(mine);
    Agreement agreed{0, wanted};
    for (const std::vector<Index>& theirs : all) {
        if (theirs[type] != mine[type] || theirs[routine] != mine[routine]) {
            throw Error(Status::invalid_input, "the ranks of the grid called different routines");
        }
        agreed.backend = std::max(agreed.backend, BackendKind(theirs[backend]));
        agreed.info = earlier(agreed.info, int(theirs[info]));
        for (std::size_t k = 0; k < arguments.size(); ++k) {
            if (theirs.at(first_argument + k) == all.front().at(first_argument + k)) continue;
            agreed.info = earlier(agreed.info, arguments[k].objection);
        }
    }
    return agreed;
}

}  // namespace lusolve::scalapack
