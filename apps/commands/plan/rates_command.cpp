#include "commands/plan/rates_command.hpp"

#include "cli/hardware.hpp"
#include "cli/values.hpp"
#include "commands/plan/machine_file.hpp"
#include "commands/plan/this_machine.hpp"
#include "io/atomic_file.hpp"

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
        const std::string text = plan::to_toml(measure_card(Hardware(session, {}), types_, order_));
        if (output_.empty()) return session.print(text);
        AtomicFile file(output_);
        file.write(text);
        session.commit([&] { file.commit(); });
    }

private:
    std::vector<ScalarType> types_{ScalarType::s, ScalarType::d, ScalarType::c, ScalarType::z};
    Index order_ = 32768;
    std::filesystem::path output_;
};

}  // namespace

std::unique_ptr<Command> make_rates() {
    return std::make_unique<RatesCommand>();
}

}  // namespace lusolve::cli
