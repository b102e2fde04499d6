#include "commands/info/info_command.hpp"

#include <sched.h>
#include <unistd.h>

#include "cli/session.hpp"
#include "comm/defaults.hpp"
#include "comm/placement.hpp"
#include "comm/protocol/gather.hpp"
#include "commands/info/traps.hpp"

namespace lusolve::cli {
namespace {

std::string describe_gpu(const Placement& placement, int rank) {
    const Binding& binding = placement.bindings.at(rank);
    if (!binding.gpu) return fmt::format("no GPU ({})", binding.why_no_gpu);
    const int ranks = placement.on_gpu_of(rank);
    return fmt::format("GPU {} ({}, {}, {}){}", binding.gpu->ordinal, binding.gpu->name,
                       format_bytes(double(binding.gpu->memory)), binding.gpu->uuid,
                       ranks > 1 ? fmt::format(", shared by {} ranks", ranks) : "");
}

Visibility look_around() {
    Visibility visibility = visibility_from(own_environment);
    visibility.gpus = narrow(std::ssize(find_gpus().gpus));
    visibility.host_cores = narrow(sysconf(_SC_NPROCESSORS_ONLN));
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return visibility;
    for (std::size_t core = 0; core < visibility.cores.size(); ++core) {
        visibility.cores[core] = CPU_ISSET(core, &allowed);
    }
    return visibility;
}

void warn_of_traps(Session& session, const Placement& placement) {
    Team& team = session.team();
    const std::vector<Visibility> visibilities =
        team.call(Signature("looking for traps"), [&] { return all_gather(team, look_around()); });
    for (const std::string& trap : find_traps(own_environment, placement, visibilities)) {
        session.console().warn(trap);
    }
}

class InfoCommand final : public Command {
public:
    bool allows_a_split_job() const override { return true; }  // and warns of it

    void run(Session& session) override { describe_launch(session); }
};

}  // namespace

void describe_launch(Session& session) {
    const Placement& placement = session.engines().placement(true);
    std::string text;
    const auto line = [&](std::string_view name, std::string_view value) {
        text += fmt::format("{:<13} {}\n", name, value);
    };
    for (const auto& [name, version] : session.report().versions) line(name, version);
    line("default grid", default_grid(placement).text());
    for (int rank = 0; rank < session.team().size(); ++rank) {
        const Binding& binding = placement.bindings.at(rank);
        line(fmt::format("rank {}", rank),
             fmt::format("{}, {}, {}", binding.host, count_of(binding.cores, "core"),
                         describe_gpu(placement, rank)));
    }
    session.print(text);
    warn_of_traps(session, placement);
}

std::unique_ptr<Command> make_info() {
    return std::make_unique<InfoCommand>();
}

}  // namespace lusolve::cli
