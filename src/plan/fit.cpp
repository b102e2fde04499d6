#include "plan/fit.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "comm/defaults.hpp"
#include "grid/bisect.hpp"
#include "words/choices.hpp"

namespace lusolve::plan {
namespace {

/// A job tries its own before the tournament.
constexpr std::array rules{Pivoting::none, Pivoting::partial, Pivoting::tournament};

/// The others with as many ranks, from the most square. One that is taller than wide saves nothing.
std::vector<GridShape> grids_beside(GridShape usual) {
    const int ranks = usual.rows * usual.cols;
    std::vector<GridShape> grids;
    for (int rows = int(std::sqrt(ranks)); rows >= 1; --rows) {
        if (ranks % rows == 0 && rows != usual.rows) grids.push_back({rows, ranks / rows});
    }
    return grids;
}

/// A workspace is a few block rows and columns, and so less than 16 whole matrices of the widest
/// type. That spares small jobs the rehearsal.
double most_workspace(const Job& job) {
    return 16 * double(job.n) * double(job.n) * sizeof(std::complex<double>);
}

}  // namespace

bool Fitter::fits(const Job& job) const {
    const double left = room_.bytes - bare_footprint(room_.tuning, job).needed();
    if (left < 0) return false;
    return left >= most_workspace(job) ||
           least_footprint(team_, room_.tuning, job).needed() <= room_.bytes;
}

/// With one process row, a tournament is partial pivoting.
bool Fitter::allows(const Job& job, Pivoting rule, int process_rows) const {
    return rule == job.pivoting ||
           (leeway_.pivoting && rule == Pivoting::tournament && process_rows > 1);
}

Job Fitter::with_least_block(Job job, GridShape grid, Pivoting pivoting) const {
    job.grid = grid;
    job.pivoting = pivoting;
    if (leeway_.block) job.block = default_block(1, {2, 2}, room_.on_gpus);  // of a tiny matrix
    return job;
}

std::vector<Job> Fitter::lean_variants(const Job& job) const {
    std::vector<GridShape> grids = leeway_.grid ? grids_beside(job.grid) : std::vector<GridShape>{};
    grids.insert(grids.begin(), job.grid);
    std::vector<Job> variants;
    for (const Pivoting rule : rules) {
        for (const GridShape grid : grids) {
            if (allows(job, rule, grid.rows)) variants.push_back(with_least_block(job, grid, rule));
        }
    }
    return variants;
}

Job Fitter::resized(Job job, Index n) const {
    job.n = n;
    if (leeway_.block) job.block = default_block(n, job.grid, room_.on_gpus);
    return job;
}

std::optional<Job> Fitter::fit(const Job& job) const {
    if (fits(job)) return job;
    for (const Job& lean : lean_variants(job)) {
        if (!fits(lean)) continue;
        Job fitted = resized(lean, job.n);
        while (fitted.block > lean.block && !fits(fitted)) fitted.block /= 2;
        return fitted;
    }
    return std::nullopt;
}

Job Fitter::leanest(const Job& job) const {
    Job best = job;
    double least = std::numeric_limits<double>::infinity();
    for (const Job& lean : lean_variants(job)) {
        const double bytes = least_footprint(team_, room_.tuning, lean).total();
        if (bytes >= least) continue;
        least = bytes;
        best = lean;
    }
    return best;
}

Index Fitter::order_beyond_room(const Job& job) const {
    return Index(std::sqrt(room_.bytes * job.gpus() / sizeof(float))) + 1;
}

Index Fitter::largest_order(const Job& job) const {
    return last_that([&](Index n) { return fits(resized(job, n)); }, 0, order_beyond_room(job));
}

Job Fitter::largest_fitted(const Job& job, Index known) const {
    for (;;) {
        Job lean = leanest(resized(job, known + 1));
        if (!fits(lean)) return fit(resized(job, known)).value_or(resized(job, known));
        const auto still_fits = [&](Index n) {
            lean.n = n;
            return fits(lean);
        };
        known = last_that(still_fits, known + 1, order_beyond_room(job));
    }
}

/// More ranks may need more memory, as a prime number does. More process columns never do.
std::optional<int> Fitter::least_gpus(const Job& job, int most) const {
    std::optional<int> least;
    for (int rows = 1; rows * rows <= most; ++rows) {
        for (const Pivoting rule : rules) {
            const auto are_too_few = [&](Index cols) {
                return !fits(with_least_block(job, {rows, narrow(cols)}, rule));
            };
            const int widest = most / rows;
            if (!allows(job, rule, rows) || widest < rows || are_too_few(widest)) continue;
            const int gpus = rows * narrow(last_that(are_too_few, rows - 1, widest) + 1);
            least = gpus;
            most = gpus - 1;
        }
    }
    return least;
}

Concessions::Concessions(const Job& usual, const Job& fitted) {
    const auto compare = [&](const char* option, const auto& before, const auto& after) {
        if (before == after) return;
        options.emplace_back(option);
        text += fmt::format("{}--{} {} in place of {}", text.empty() ? "" : ", ", option, after,
                            before);
    };
    compare("grid", usual.grid.text(), fitted.grid.text());
    compare("block", usual.block, fitted.block);
    compare("pivot", name_in(pivot_rules, usual.pivoting), name_in(pivot_rules, fitted.pivoting));
}

}  // namespace lusolve::plan
