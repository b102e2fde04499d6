#include "commands/plan/plan_command.hpp"

#include "cli/session.hpp"
#include "cli/values.hpp"
#include "comm/defaults.hpp"
#include "comm/engine.hpp"
#include "commands/plan/machine_file.hpp"
#include "commands/plan/outlook.hpp"
#include "commands/plan/this_machine.hpp"
#include "driver/mixed.hpp"
#include "driver/timing.hpp"
#include "grid/bisect.hpp"
#include "io/atomic_file.hpp"

namespace lusolve::cli {
namespace {

using plan::Job;

void note(Report& report, const Outlook& outlook) {
    const Job& job = outlook.job;
    report.message = "planned a factorization";
    report.n = job.n;
    report.nrhs = job.nrhs;
    report.type = std::string{letter_of(job.type)};
    report.grid = job.grid.text();
    report.block = job.block;
    report.pivot = name_in(pivot_rules, job.pivoting);
    report.fitted = outlook.concessions.options;
    report.streamed = job.is_streamed;
    report.precision = name_in(precisions, job.precision);
}

class PlanCommand final : public Command {
public:
    void declare(Options& options) override {
        options.value("-n", "N", n_, read_positive,
                      "The order of A (the largest that fits with the default choices)");
        options.value("--nrhs", "K", job_.nrhs, read_count, "The right-hand sides (1)");
        options.value("--type", "LETTER", job_.type, read_type, "s, d, c or z (d)");
        options.value("--gpus", "G", gpus_, read_positive, "How many GPUs (those of --grid, or 1)");
        options.input("--machine", machine_path_,
                      "A machine, such as those in configs/machines (this one)");
        options.value("--grid", "PxQ", grid_, read_grid,
                      "The process grid (as solve would choose it)");
        options.value("--block", "NB", block_, read_positive, "The block size (likewise)");
        options.value("--products", "KIND", job_.products, one_of(product_kinds),
                      "auto or native (auto)");
        options.value("--pivot", "RULE", pivoting_, one_of(pivot_rules),
                      names_in(pivot_rules) + " (partial, unless only a tournament fits)");
        options.value("--precision", "NAME", job_.precision, one_of(precisions),
                      "native or mixed (native)");
        options.value("--memory", "SIZE", job_.memory, read_bytes,
                      "The most that a rank may take, such as 60G (what its GPU has free)");
        options.value("--host-memory", "SIZE", host_memory_, read_bytes,
                      "What each host has free to stream A from, or 0 (the machine's)");
        options.output("--json", json_, "Write the plan as JSON too");
    }

    void protect_inputs(Options& options) const override {
        if (machine_path_.empty()) return;
        options.keep_safe("gpu", plan::card_file_of(machine_path_).string());
    }

    void run(Session& session) override {
        Team& team = session.team();
        if (machine_path_.empty()) {
            measure_this_machine(session);
        } else {
            team.call(Signature("reading the machine"), [&] { read_machine(); });
        }
        if (host_memory_) machine_.host.memory = *host_memory_;
        const Outlook outlook = look_ahead(session, usual_job());
        note(session.report(), outlook);
        if (outlook.fits) session.print(text_of(outlook, machine_.card));
        team.call(Signature("writing the plan"), [&] {
            if (json_.empty() || team.rank() != 0) return;
            AtomicFile file(json_);
            file.write(json_of(outlook));
            file.commit();
        });
        if (!outlook.fits) throw refusal_of(outlook);
    }

private:
    void measure_this_machine(Session& session) {
        if (!session.engines().placement(true).bindings.front().gpu) {
            throw Error(
                Status::invalid_input,
                "without a GPU to measure, plan needs --machine FILE; configs/machines has some");
        }
        {
            const Hardware hardware(session, {.backend = BackendKind::cuda});
            machine_ = measure_machine(hardware, types(),
                                       plan::measure_links(hardware.engine(), 64 * MiB));
        }
        session.close_unused_engines();
    }

    void read_machine() {
        machine_ = plan::read_machine(machine_path_);
        for (const ScalarType type : types()) {
            if (machine_.card.rates.contains(type)) continue;
            throw failure(Status::invalid_input,
                          "{}: its GPU has no rates for type {}; measure them with 'lusolve rates'",
                          machine_path_.string(), letter_of(type));
        }
    }

    /// Those that the job may factor in.
    std::vector<ScalarType> types() const {
        if (job_.precision == Precision::native || holds_single(job_.type)) return {job_.type};
        return {job_.type, job_.single_type()};
    }

    GridShape choose_grid() const {
        const Index gpus = gpus_.value_or(grid_ ? Index{grid_->rows} * grid_->cols : 1);
        if (gpus > most_gpus) {
            throw failure(Status::invalid_input, "plan takes at most {} GPUs, not {}", most_gpus,
                          gpus);
        }
        Placement placement;
        for (Index gpu = 0; gpu < gpus; ++gpu) {
            placement.bindings.push_back({std::to_string(gpu / machine_.links.gpus_per_host)});
        }
        const GridShape grid = grid_.value_or(default_grid(placement));
        check_grid(grid, narrow(gpus));
        return grid;
    }

    /// With the defaults for what is open, but as yet without its order.
    Job usual_job() const {
        Job job = job_;
        job.grid = choose_grid();
        job.block = block_.value_or(0);
        job.pivoting = pivoting_.value_or(Pivoting::partial);
        return job;
    }

    plan::Fitter fitter_for(Team& team, int gpus) const {
        return {team,
                {plan::tuning_for(machine_.card), true, plan::room_on(machine_, gpus, job_)},
                {.grid = !grid_, .block = !block_, .pivoting = !pivoting_}};
    }

    Limits find_limits(Team& team, const Job& usual) const {
        const plan::Fitter fitter = fitter_for(team, usual.gpus());
        Limits limits{fitter.largest_order(usual)};
        limits.fitted = fitter.largest_fitted(usual, limits.usual);
        const auto streams = [&](Index n) {
            return plan::can_stream(machine_, fitter.resized(usual, n));
        };
        if (streams(limits.fitted.n + 1)) {
            limits.streamed = last_that(streams, limits.fitted.n + 1, Index{1} << 30);
        }
        if (usual.precision == Precision::native) return limits;

        // Small matrices fall back for their right-hand sides, and large ones for lack of room.
        const auto is_mixed = [&](Index n) {
            return plan::method_on(team, machine_, fitter.resized(usual, n)).fallback.empty();
        };
        const auto is_small_or_mixed = [&](Index n) {
            return check_columns(fitter.resized(usual, n).first_layout(), usual.nrhs) ||
                   is_mixed(n);
        };
        const Index n = last_that(is_small_or_mixed, 0, limits.usual + 1);
        if (n > 0 && is_mixed(n)) limits.mixed = n;
        return limits;
    }

    Outlook look_ahead(Session& session, Job usual) const {
        Team& team = session.team();
        const int gpus = usual.gpus();
        Outlook outlook{.overhead = machine_.card.overhead + (gpus > 1 ? machine_.links.memory : 0),
                        .available = plan::room_on(machine_, gpus, usual),
                        .limits = find_limits(team, usual)};
        const plan::Fitter fitter = fitter_for(team, gpus);
        const Index largest = outlook.limits.mixed.value_or(outlook.limits.usual);
        usual = fitter.resized(usual, n_.value_or(std::max<Index>(largest, 1)));

        const std::optional<Job> fitted = fitter.fit(usual);
        outlook.job = fitted.value_or(usual);
        outlook.job.is_streamed = !fitted && plan::can_stream(machine_, usual);
        outlook.fits = fitted || outlook.job.is_streamed;
        if (!fitted) outlook.least_gpus = fitter_for(team, most_gpus).least_gpus(usual, most_gpus);
        if (outlook.fits) {
            add_method(team, outlook);
            outlook.speed = project_speed(session, outlook.job);
        } else {
            add_shortfall(team, outlook);
        }
        outlook.concessions = {usual, outlook.job};
        return outlook;
    }

    void add_method(Team& team, Outlook& outlook) const {
        const plan::Method method = plan::method_on(team, machine_, outlook.job);
        outlook.fallback = method.fallback;
        outlook.footprint = method.footprint;
        outlook.needed =
            outlook.job.is_streamed
                ? method.footprint.total()
                : plan::least_footprint(team, plan::tuning_for(machine_.card), outlook.job)
                      .needed();
    }

    /// A job that no number of GPUs holds may be too large even to rehearse its allocations.
    void add_shortfall(Team& team, Outlook& outlook) const {
        const Tuning tuning = plan::tuning_for(machine_.card);
        Job& job = outlook.job;
        if (outlook.least_gpus) job = fitter_for(team, job.gpus()).leanest(job);
        outlook.footprint = outlook.least_gpus ? plan::least_footprint(team, tuning, job)
                                               : plan::bare_footprint(tuning, job);
        outlook.needed = outlook.footprint.needed();
    }

    std::optional<Speed> project_speed(Session& session, const Job& job) const {
        Team& team = session.team();
        const plan::Fitter alone(
            team, {plan::tuning_for(machine_.card), true, machine_.card.memory}, {.block = true});
        Job lone_job{.type = job.type, .products = job.products};
        lone_job = alone.resized(lone_job, alone.largest_order(lone_job));
        const auto lone = plan::project(team, machine_, lone_job);
        auto all = plan::project(team, machine_, job, session.console().progress("rehearsing"));
        if (!lone || !all) {
            session.console().warn(
                "this job has too many steps to rehearse, so it has no projected time; for one, "
                "give a smaller -n, or a large --block that is a multiple of 64");
            return std::nullopt;
        }
        const double tflops = lu_tflops(job.n, job.type, all->course.seconds);
        const double lone_tflops = lu_tflops(lone_job.n, job.type, lone->course.seconds);
        return Speed{std::move(*all), tflops, tflops / job.gpus() / lone_tflops};
    }

    Job job_;  ///< With the options that have fixed defaults.
    std::optional<Index> n_;
    std::optional<Index> gpus_;
    std::filesystem::path machine_path_;
    std::optional<GridShape> grid_;
    std::optional<Index> block_;
    std::optional<Pivoting> pivoting_;
    std::optional<double> host_memory_;
    std::filesystem::path json_;
    plan::Machine machine_;
};

}  // namespace

std::unique_ptr<Command> make_plan() {
    return std::make_unique<PlanCommand>();
}

}  // namespace lusolve::cli
