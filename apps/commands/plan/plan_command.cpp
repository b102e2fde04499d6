#include "commands/plan/plan_command.hpp"

#include <numeric>

#include "cli/session.hpp"
#include "cli/values.hpp"
#include "comm/defaults.hpp"
#include "comm/engine.hpp"
#include "commands/plan/machine_file.hpp"
#include "commands/plan/outlook.hpp"
#include "commands/plan/this_machine.hpp"
#include "driver/timing.hpp"
#include "io/atomic_file.hpp"

namespace lusolve::cli {
namespace {

using plan::Job;

constexpr Index most_gpus = 1024;

void note(Report& report, const Job& job) {
    report.message = "planned a factorization";
    report.n = job.n;
    report.type = std::string{letter_of(job.type)};
    report.grid = job.grid.text();
    report.block = job.block;
    report.pivot = name_in(pivot_rules, job.pivoting);
}

class PlanCommand final : public Command {
public:
    void declare(Options& options) override {
        options.value("-n", "N", n_, read_positive, "The order of A (the largest that fits)");
        options.value("--type", "LETTER", type_, read_type, "s, d, c or z (d)");
        options.value("--gpus", "G", gpus_, read_positive, "How many GPUs (those of --grid, or 1)");
        options.input("--machine", machine_path_,
                      "A machine, such as those in configs/machines (this one)");
        options.value("--grid", "PxQ", grid_, read_grid,
                      "The process grid (as solve would choose it)");
        options.value("--block", "NB", block_, read_positive, "The block size (likewise)");
        options.value("--products", "KIND", products_, one_of(product_kinds),
                      "auto or native (auto)");
        options.value("--pivot", "RULE", pivoting_, one_of(pivot_rules),
                      names_in(pivot_rules) + " (partial)");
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
        const Outlook outlook = look_ahead(session, choose_grid());
        note(session.report(), outlook.job);
        session.print(text_of(outlook, machine_.card));
        team.call(Signature("writing the plan"), [&] {
            if (json_.empty() || team.rank() != 0) return;
            AtomicFile file(json_);
            file.write(json_of(outlook));
            file.commit();
        });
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
            machine_ =
                measure_machine(hardware, type_, plan::measure_links(hardware.engine(), 64 * MiB));
        }
        session.close_unused_engines();
    }

    void read_machine() {
        machine_ = plan::read_machine(machine_path_);
        if (machine_.card.rates.contains(type_)) return;
        throw failure(Status::invalid_input,
                      "{}: its GPU has no rates for type {}; measure them with 'lusolve rates'",
                      machine_path_.string(), letter_of(type_));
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

    Job job_for(Index n, GridShape grid) const {
        return {n,         type_,    grid, block_.value_or(default_block(n, grid, true)),
                pivoting_, products_};
    }

    double nccl_memory(GridShape grid) const {
        return grid == GridShape{1, 1} ? 0 : machine_.links.memory;
    }

    /// The largest n for which a solve with one right-hand side has room.
    Index largest_order(Team& team, GridShape grid, const std::function<Job(Index)>& job) const {
        const double room = machine_.card.memory - nccl_memory(grid) - spare_bytes;
        Index fits = 0;
        auto fails =
            Index(std::sqrt(std::max(room, 0.0) * grid.rows * grid.cols / sizeof(float))) + 1;
        while (fails - fits > 1) {
            const Index n = std::midpoint(fits, fails);
            (plan::footprint(team, machine_, job(n)).total() <= room ? fits : fails) = n;
        }
        return fits;
    }

    Outlook look_ahead(Session& session, GridShape grid) const {
        Team& team = session.team();
        Outlook outlook{
            .overhead = machine_.card.overhead + nccl_memory(grid),
            .largest_n = largest_order(team, grid, [&](Index n) { return job_for(n, grid); })};
        const Job& job = outlook.job = job_for(n_.value_or(outlook.largest_n), grid);
        if (outlook.largest_n == 0) {
            throw failure(Status::resource, "{}: its GPUs have no memory left for a matrix",
                          machine_path_.string());
        }
        if (job.n > outlook.largest_n) {
            throw failure(Status::resource,
                          "n = {} does not fit: the largest for type {} on {} is {}; use more GPUs",
                          job.n, letter_of(type_), count_of(job.gpus(), "such GPU"),
                          outlook.largest_n);
        }
        outlook.footprint = plan::footprint(team, machine_, job);
        outlook.speed = project_speed(session, job);
        return outlook;
    }

    std::optional<Speed> project_speed(Session& session, const Job& job) const {
        Team& team = session.team();
        const auto alone = [&](Index n) {
            return Job{n, type_, {}, default_block(n, {}, true), Pivoting::partial, products_};
        };
        const Job lone_job = alone(largest_order(team, {}, alone));
        const auto lone = plan::project(team, machine_, lone_job);
        auto all = plan::project(team, machine_, job, session.console().progress("rehearsing"));
        if (!lone || !all) {
            session.console().warn(
                "this job has too many steps to rehearse, so it has no projected time; for one, "
                "give a smaller -n, or a large --block that is a multiple of 64");
            return std::nullopt;
        }
        const double tflops = lu_tflops(job.n, type_, all->course.seconds);
        const double lone_tflops = lu_tflops(lone_job.n, type_, lone->course.seconds);
        return Speed{std::move(*all), tflops, tflops / job.gpus() / lone_tflops};
    }

    /// For B, X, the lists of rows, and the allocator's rounding.
    static constexpr double spare_bytes = 128 * MiB;

    std::optional<Index> n_;
    ScalarType type_ = ScalarType::d;
    std::optional<Index> gpus_;
    std::filesystem::path machine_path_;
    std::optional<GridShape> grid_;
    std::optional<Index> block_;
    Pivoting pivoting_ = Pivoting::partial;
    Products products_ = Products::automatic;
    std::filesystem::path json_;
    plan::Machine machine_;
};

}  // namespace

std::unique_ptr<Command> make_plan() {
    return std::make_unique<PlanCommand>();
}

}  // namespace lusolve::cli
