#include "commands/plan/rates_command.hpp"

#include "cli/hardware.hpp"
#include "cli/values.hpp"
#include "commands/plan/machine_file.hpp"
#include "io/atomic_file.hpp"
#include "plan/measure.hpp"

namespace lusolve::cli {
namespace {

/// Smaller operands have no room for the panels and triangles that are timed.
constexpr Index least_order = 2048;

class RatesCommand final : public Command {
public:
    void declare(Options& options) override {
        options.list("--type", "TYPE", types_, read_type, "Any of s, d, c and z (all)");
        options.value("-n", "N", order_, read_positive, "The order of the operands (32768)");
        options.output("-o,--output", output_, "Write the rates to a file, not to stdout");
    }

    void run(Session& session) override {
        if (session.team().size() > 1) {
            throw Error(Status::invalid_input, "rates times one device; start it with one rank");
        }
        if (order_ < least_order || order_ > 512 * least_order) {
            throw failure(Status::invalid_input, "-n must be from {} to {}, not {}", least_order,
                          512 * least_order, order_);
        }
        const std::string text = plan::to_toml(measure(Hardware(session, {})));
        if (output_.empty()) return session.print(text);
        AtomicFile file(output_);
        file.write(text);
        session.commit([&] { file.commit(); });
    }

private:
    plan::Card measure(const Hardware& hardware) const {
        Engine& engine = hardware.engine();
        const auto& gpu = hardware.placement().bindings.front().gpu;
        plan::Card card{.name = gpu ? gpu->name : "CPU",
                        .copy_bytes_per_second = plan::measure_copying(engine, order_)};
        for (const ScalarType type : types_) {
            card.rates[type] = plan::measure_rates(engine, type, order_);
        }
        // By now the kernels are loaded.
        card.memory = engine.call(Signature("measuring the free memory"),
                                  [&] { return double(engine.device().free_memory()); });
        card.overhead = gpu ? double(gpu->memory) - card.memory : 0;
        return card;
    }

    std::vector<ScalarType> types_{ScalarType::s, ScalarType::d, ScalarType::c, ScalarType::z};
    Index order_ = 32768;
    std::filesystem::path output_;
};

}  // namespace

std::unique_ptr<Command> make_rates() {
    return std::make_unique<RatesCommand>();
}

}  // namespace lusolve::cli
