#include "job/fitting.hpp"

#include "plan/fit.hpp"

namespace lusolve::cli {

Hardware fitted_hardware(Session& session, Report& report, const HardwareOptions& wished,
                         plan::Job& job, std::optional<Pivoting>& pivot) {
    HardwareOptions chosen;
    plan::Job fitted;
    {  // so that its engine can close if the grid changes
        Hardware usual(session, wished, report);
        job.grid = usual.engine().grid().shape;
        job.block = usual.layout(job.n).rows.block;
        job.pivoting = pivot.value_or(Pivoting::partial);
        const plan::Fitter fitter(
            session.team(),
            {usual.engine().device().tuning(), usual.on_gpus(), usual.budget().left()},
            {.grid = !wished.grid, .block = !wished.block, .pivoting = !pivot});
        const std::optional<plan::Job> found = fitter.fit(job);
        job.is_streamed = !found;
        fitted = found.value_or(job);
        report.fitted = plan::Concessions(job, fitted).options;
        if (report.fitted.empty()) return usual;
        chosen = usual.options();
    }

    const std::string notice = "to fit the memory, taking " + plan::Concessions(job, fitted).text;
    if (fitted.pivoting == job.pivoting) {
        session.console().note(notice);
    } else {
        session.console().warn(notice + "; that is less stable, and --pivot partial forbids it");
        pivot = fitted.pivoting;
    }
    chosen.grid = fitted.grid;
    chosen.block = fitted.block;
    return {session, chosen, report};
}

}  // namespace lusolve::cli
