#include "bench/bench_command.hpp"

#include <algorithm>

#include "bench/contest.hpp"
#include "cli/values.hpp"
#include "io/atomic_file.hpp"

namespace lusolve::cli {
namespace {

class BenchCommand final : public Command {
public:
    void declare(Options& options) override {
        options.list("-n,--sizes", "N", sizes_, read_positive,
                     "The orders of the matrices (2048,8192,32768 on GPUs; 4000 on CPUs)");
        options.list("--type", "TYPE", types_, read_type, "Any of s, d, c and z (d)");
        options.list("--nrhs", "K", rules_.nrhs, read_positive,
                     "The right-hand sides of each solve (1)");
        options.value("--generate", "KIND", rules_.generator.kind, one_of(generator_kinds),
                      "The kind of matrix (random)");
        options.value("--seed", "S", rules_.generator.seed, read_count, "Its seed (0)");
        options.value("--repeats", "R", rules_.repeats, read_positive, "Timed runs of each (5)");
        options.value("--precision", "NAME", rules_.precision, one_of(precisions),
                      "native or mixed, for lusolve (native)");
        options.flag("--irs", rules_.irs, "Take cuSOLVER's mixed-precision IRSXgesv as the peer");
        options.flag("--no-peer", rules_.no_peer, "Leave cuSOLVER and ScaLAPACK out");
        options.output("--json", json_, "Write all timings as JSON");
        hardware_.declare(options);
    }

    void run(Session& session) override {
        if (rules_.irs && rules_.nrhs != std::vector<Index>{1}) {
            throw Error(Status::invalid_input, "--irs takes only --nrhs 1");
        }
        const Hardware hardware(session, hardware_);
        if (sizes_.empty()) {
            sizes_ = hardware.on_gpus() ? std::vector<Index>{2048, 8192, 32768}
                                        : std::vector<Index>{4000};
        }
        std::vector<bench::Result> results;
        for (const ScalarType type : types_) {
            for (const Index n : sizes_) {
                results.push_back(bench::hold_contest(hardware, rules_, type, n));
                session.print(to_table(results.back()));
            }
        }
        session.team().call(Signature("writing the timings"), [&] {
            if (json_.empty() || session.team().rank() != 0) return;
            AtomicFile file(json_);
            file.write(to_json(setting(session, hardware), results));
            file.commit();
        });
    }

private:
    std::vector<std::pair<std::string, std::string>> setting(Session& session,
                                                             const Hardware& hardware) const {
        const auto& gpu = hardware.placement().seats.front().gpu;
        std::vector<std::pair<std::string, std::string>> facts{
            {"device", hardware.on_gpus() && gpu ? gpu->name : "CPU"},
            {"precision", std::string(name_in(precisions, rules_.precision))},
            {"matrix", fmt::format("{}, seed {}", name_in(generator_kinds, rules_.generator.kind),
                                   rules_.generator.seed)}};
        std::ranges::copy(session.report().versions, std::back_inserter(facts));
        return facts;
    }

    std::vector<Index> sizes_;
    std::vector<ScalarType> types_{ScalarType::d};
    bench::Rules rules_;
    HardwareOptions hardware_;
    std::filesystem::path json_;
};

}  // namespace

std::unique_ptr<Command> make_bench() {
    return std::make_unique<BenchCommand>();
}

}  // namespace lusolve::cli
