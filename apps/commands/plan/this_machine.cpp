#include "commands/plan/this_machine.hpp"

#include "comm/replicate.hpp"
#include "device/host/host_memory.hpp"
#include "plan/measure.hpp"

namespace lusolve::cli {
namespace {

plan::Host measure_host(Engine& engine) {
    const double link = plan::measure_host_link(engine);
    return engine.call(Signature("measuring the host"), [&] {
        return plan::Host{std::ranges::min(from_members(engine, double(free_host_memory()))),
                          std::ranges::min(from_members(engine, link))};
    });
}

}  // namespace

plan::Card measure_card(const Hardware& hardware, const std::vector<ScalarType>& types,
                        Index order) {
    Engine& engine = hardware.engine();
    const auto& gpu = hardware.placement().bindings.at(engine.team().rank()).gpu;
    plan::Card card{.name = hardware.on_gpus() && gpu ? gpu->name : "CPU",
                    .copy_bytes_per_second = plan::measure_copying(engine, order)};
    for (const ScalarType type : types) card.rates[type] = plan::measure_rates(engine, type, order);
    // By now the kernels are loaded.
    card.memory = engine.call(Signature("measuring the free memory"), [&] {
        return std::ranges::min(from_members(engine, double(engine.device().free_memory())));
    });
    card.overhead = hardware.on_gpus() && gpu ? double(gpu->memory) - card.memory : 0;
    return card;
}

plan::Machine measure_machine(const Hardware& hardware, const std::vector<ScalarType>& types,
                              const plan::MeasuredLinks& links) {
    const int ranks = hardware.engine().team().size();
    return {measure_card(hardware, types, hardware.on_gpus() ? 16384 : 2048),
            {.gpus_per_host = ranks > 1 ? hardware.placement().on_host_of(0) : 4,
             .within_host = links.within_host.value_or(20e9),
             .between_hosts = links.between_hosts.value_or(20e9),
             .latency = links.latency.value_or(50e-6),
             .share = 0.2,
             .memory = ranks > 1 ? 0 : 1.5 * GiB},  // with several, NCCL has taken it already
            measure_host(hardware.engine())};
}

}  // namespace lusolve::cli
