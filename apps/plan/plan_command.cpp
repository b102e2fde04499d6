#include "plan/plan_command.hpp"

#include <numeric>

#include <nlohmann/json.hpp>

#include "cli/session.hpp"
#include "cli/timing.hpp"
#include "cli/values.hpp"
#include "comm/defaults.hpp"
#include "comm/engine.hpp"
#include "io/atomic_file.hpp"
#include "io/traffic_json.hpp"
#include "plan/machine_file.hpp"
#include "plan/projection.hpp"

namespace lusolve::cli {
namespace {

using plan::Job;

constexpr Index most_gpus = 1024;

/// What `plan` finds.
struct Outlook {
    Job job;
    plan::Footprint footprint;
    double overhead = 0;  ///< Bytes of the driver, the libraries and NCCL.
    Index largest_n = 0;
    plan::Projection projection;
    double efficiency = 0;  ///< A GPU's rate, over that of a lone one whose memory is full.

    int gpus() const { return job.grid.rows * job.grid.cols; }
    double tflops() const { return lu_tflops(job.n, job.type, projection.course.seconds); }
};

std::string text_of(const Outlook& outlook, const plan::Card& card) {
    const auto& [job, footprint, overhead, largest_n, projection, efficiency] = outlook;
    const plan::Course& course = projection.course;
    std::string text;
    const auto line = [&](std::string_view name, std::string_view value) {
        text += fmt::format("{:<10} {}\n", name, value);
    };
    line("job", fmt::format("{0}x{0} in type {1}, on {2} x {3}", job.n, letter_of(job.type),
                            outlook.gpus(), card.name));
    line("options", fmt::format("--grid {} --block {} --pivot {}", job.grid.text(), job.block,
                                name_in(pivot_rules, job.pivoting)));
    line("memory",
         fmt::format("{} a rank: {} for A, {} of workspace, {} for the libraries",
                     format_bytes(footprint.total() + overhead), format_bytes(footprint.matrix),
                     format_bytes(footprint.workspace), format_bytes(overhead)));
    line("largest n", std::to_string(largest_n));
    line("projected",
         fmt::format("{:.3g} s to factor, {:.1f} TFLOP/s; each GPU at {:.0f}% of a lone, full one",
                     course.seconds, outlook.tflops(), 100 * efficiency));
    line("updates", fmt::format("run {:.0f}% of the time", 100 * course.updating / course.seconds));
    if (course.transfers.empty()) return text;
    const Volume most = std::ranges::max(projection.volumes, {}, &Volume::bytes_received);
    line("traffic",
         fmt::format("a rank receives up to {}, in {}", format_bytes(double(most.bytes_received)),
                     count_of(most.collectives, "collective")));
    for (const auto& [purpose, transfers] : course.transfers) {
        line("", fmt::format("{:<15} {:8.3f} s, {:3.0f}% behind an update", purpose,
                             transfers.seconds, 100 * transfers.hidden / transfers.seconds));
    }
    return text;
}

std::string json_of(const Outlook& outlook) {
    const auto& [job, footprint, overhead, largest_n, projection, efficiency] = outlook;
    nlohmann::ordered_json json{{"n", job.n},
                                {"type", std::string{letter_of(job.type)}},
                                {"grid", job.grid.text()},
                                {"block", job.block},
                                {"pivot", name_in(pivot_rules, job.pivoting)},
                                {"memory",
                                 {{"matrix", Index(footprint.matrix)},
                                  {"workspace", Index(footprint.workspace)},
                                  {"libraries", Index(overhead)}}},
                                {"largest_n", largest_n},
                                {"seconds", projection.course.seconds},
                                {"tflops", outlook.tflops()},
                                {"efficiency", efficiency},
                                {"transfers", nlohmann::ordered_json::object()}};
    for (const auto& [purpose, transfers] : projection.course.transfers) {
        json["transfers"][std::string(purpose)] = {{"seconds", transfers.seconds},
                                                   {"hidden", transfers.hidden}};
    }
    json["traffic"] = traffic_json(projection.volumes);
    return json.dump(2) + '\n';
}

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
        options.input("--machine", machine_path_, "The machine, such as those in configs/machines");
        options.value("--grid", "PxQ", grid_, read_grid,
                      "The process grid (as solve would choose it)");
        options.value("--block", "NB", block_, read_positive, "The block size (likewise)");
        options.value("--pivot", "RULE", pivoting_, one_of(pivot_rules),
                      names_in(pivot_rules) + " (partial)");
        options.output("--json", json_, "Write the plan as JSON too");
    }

    void run(Session& session) override {
        Team& team = session.team();
        team.call(Signature("reading the machine"), [&] { read_machine(); });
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
    void read_machine() {
        if (machine_path_.empty()) {
            throw Error(Status::invalid_input,
                        "plan needs --machine FILE; configs/machines has some");
        }
        machine_ = plan::read_machine(machine_path_);
        if (std::error_code absent;
            std::filesystem::equivalent(json_, machine_.card_file, absent)) {
            throw failure(Status::invalid_input,
                          "{}: writing it would overwrite the GPU's rates; choose another name",
                          json_.string());
        }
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
            placement.seats.push_back({std::to_string(gpu / machine_.links.gpus_per_host)});
        }
        const GridShape grid = grid_.value_or(default_grid(placement));
        check_grid(grid, narrow(gpus));
        if (std::max(grid.rows, grid.cols) > plan::Task::most_peers) {
            throw failure(
                Status::invalid_input,
                "plan takes at most {} process rows or columns, not a {} grid; give another --grid",
                plan::Task::most_peers, grid.text());
        }
        return grid;
    }

    Job job_for(Index n, GridShape grid) const {
        return {n, type_, grid, block_.value_or(default_block(n, grid, true)), pivoting_};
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
                          job.n, letter_of(type_), count_of(outlook.gpus(), "such GPU"),
                          outlook.largest_n);
        }
        outlook.footprint = plan::footprint(team, machine_, job);
        outlook.projection =
            plan::project(team, machine_, job, session.console().progress("rehearsing"));
        outlook.efficiency = outlook.tflops() / outlook.gpus() / lone_tflops(team);
        return outlook;
    }

    double lone_tflops(Team& team) const {
        const auto lone = [&](Index n) { return Job{n, type_, {}, default_block(n, {}, true)}; };
        const Job job = lone(largest_order(team, {}, lone));
        return lu_tflops(job.n, type_, plan::project(team, machine_, job).course.seconds);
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
    std::filesystem::path json_;
    plan::Machine machine_;
};

}  // namespace

std::unique_ptr<Command> make_plan() {
    return std::make_unique<PlanCommand>();
}

}  // namespace lusolve::cli
