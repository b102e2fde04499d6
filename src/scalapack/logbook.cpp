#include "scalapack/logbook.hpp"

#include <map>
#include <mutex>

#include <dlfcn.h>
#include <fmt/format.h>

#include "comm/protocol/mpi_quirks.hpp"
#include "scalapack/messages.hpp"
#include "scalapack/settings.hpp"

namespace lusolve::scalapack {
namespace {

/// Before MPI can tell. A preload also reaches the launcher and its shells, which have no BLACS.
bool is_first_rank() {
    return dlsym(RTLD_DEFAULT, "blacs_gridinfo_") != nullptr &&
           launched_rank(own_environment).value_or(0) == 0;
}

/// This process's calls. The job's first rank speaks even without any, since whoever asks for a log
/// may be wondering whether the program reaches the drop-in at all.
class Logbook {
public:
    Logbook() : speaks_(is_asked_to_log() && is_first_rank()) {
        if (!speaks_) return;
        say("loaded the drop-in " LUSOLVE_VERSION " for p?getrf, p?getrs, p?gesv and p?getri");
    }
    Logbook(const Logbook&) = delete;
    Logbook& operator=(const Logbook&) = delete;

    ~Logbook() {
        if (speaks_) say("in all, " + summary());
    }

    void add(const Call& call, const Grid& grid, const Outcome& outcome, double seconds) {
        const std::scoped_lock lock(mutex_);
        MPI_Comm_rank(MPI_COMM_WORLD, &world_rank_);
        speaks_ = speaks_ || grid.rank() == 0;
        ++counts_[fmt::format("{} ({})", call.name(), outcome.route)];
        seconds_ += seconds;
    }

private:
    std::string summary() const {
        if (counts_.empty()) return "no call reached the drop-in on rank 0";
        std::string calls;
        for (const auto& [kind, count] : counts_) {
            calls += fmt::format("{}{} {}", calls.empty() ? "" : ", ", count, kind);
        }
        return fmt::format("rank {} spent {:.4f} s in {}", world_rank_, seconds_, calls);
    }

    std::mutex mutex_;
    bool speaks_;
    int world_rank_ = 0;
    std::map<std::string, Index> counts_;
    double seconds_ = 0;
};

Logbook logbook;

}  // namespace

void log_call(const Call& call, const Grid& grid, const Outcome& outcome, double seconds) {
    logbook.add(call, grid, outcome, seconds);
    if (grid.rank() != 0) return;
    say(fmt::format("{} {}x{}{}, block {}, grid {}: info {} in {:.4f} s, {}{}", call.name(),
                    call.A.rows, call.A.cols,
                    call.B ? fmt::format(", nrhs {}", call.right_sides()) : "",
                    call.A.whole.row_block, grid.shape.text(), outcome.info, seconds, outcome.route,
                    outcome.detail.empty() ? "" : " (" + outcome.detail + ")"));
}

}  // namespace lusolve::scalapack
