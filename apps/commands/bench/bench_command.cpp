#include "commands/bench/bench_command.hpp"

#include <algorithm>

#include "cli/values.hpp"
#include "commands/bench/contest.hpp"
#include "io/atomic_file.hpp"

namespace lusolve::cli {
namespace {

class BenchCommand final : public Command {
public:
    void declare(Options& options) override {
        options.list("-n,--sizes", "N", sizes_, read_positive,
                     "The orders of the matrices (2048,8192,32768 on GPUs; 4000 on CPUs)");
        options.list("--type", "TYPE", types_, read_type,
                     "Any of s, d, c and z (the file's, or d)");
        options.input("--matrix", matrix_, "Take A from this file, in place of generated ones");
        options.list("--order", "ORDER", orders_, read_order,
                     "How it is stored, if it is an HDF5 dataset: c or fortran");
        options.list("--nrhs", "K", rules_.nrhs, read_positive,
                     "The right-hand sides of each solve (1)");
        options.value("--generate", "KIND", kind_, read_generator, "The kind of matrix (random)");
        options.value("--seed", "S", rules_.generator.seed, read_count, "Its seed (0)");
        options.value("--repeats", "R", rules_.repeats, read_positive, "Timed runs of each (5)");
        options.value("--precision", "NAME", rules_.precision, one_of(precisions),
                      "native or mixed, for lusolve (native)");
        options.value("--products", "KIND", rules_.products, one_of(product_kinds),
                      "auto or native, for lusolve (auto)");
        options.flag("--irs", rules_.irs, "Take cuSOLVER's mixed-precision IRSXgesv as the peer");
        options.flag("--no-peer", rules_.no_peer, "Leave cuSOLVER and ScaLAPACK out");
        options.output("--json", json_, "Write all timings as JSON");
        hardware_.declare(options);
    }

    void run(Session& session) override {
        if (rules_.irs && rules_.nrhs != std::vector<Index>{1}) {
            throw Error(Status::invalid_input, "--irs takes only --nrhs 1");
        }
        rules_.generator.kind = kind_.value_or(Generator::Kind::random);
        if (!matrix_.empty()) take_file(session.team());
        if (types_.empty()) types_ = {ScalarType::d};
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
    void take_file(Team& team) {
        if (kind_ || !sizes_.empty() || types_.size() > 1) {
            throw Error(Status::invalid_input,
                        "--matrix takes neither -n nor --generate, and one --type at most");
        }
        SystemOptions options{.matrix = matrix_, .orders = orders_};
        if (!types_.empty()) options.type = types_.front();
        const System system = describe_system(team, options, nullptr);
        if (system.n == 0) throw failure(Status::invalid_input, "{} is empty", system.name);
        rules_.file = system.A;
        sizes_ = {system.n};
        types_ = {system.type};
    }

    std::vector<std::pair<std::string, std::string>> setting(Session& session,
                                                             const Hardware& hardware) const {
        const auto& gpu = hardware.placement().bindings.front().gpu;
        std::vector<std::pair<std::string, std::string>> facts{
            {"device", hardware.on_gpus() && gpu ? gpu->name : "CPU"},
            {"precision", std::string(name_in(precisions, rules_.precision))},
            {"products", std::string(name_in(product_kinds, rules_.products))},
            {"matrix", rules_.file ? rules_.file->name
                                   : fmt::format("{}, seed {}",
                                                 name_in(generator_kinds, rules_.generator.kind),
                                                 rules_.generator.seed)}};
        std::ranges::copy(session.report().versions, std::back_inserter(facts));
        return facts;
    }

    std::vector<Index> sizes_;
    std::vector<ScalarType> types_;
    std::optional<Generator::Kind> kind_;
    std::filesystem::path matrix_;
    std::vector<StorageOrder> orders_;
    bench::Rules rules_;
    HardwareOptions hardware_;
    std::filesystem::path json_;
};

}  // namespace

std::unique_ptr<Command> make_bench() {
    return std::make_unique<BenchCommand>();
}

}  // namespace lusolve::cli
