#include "commands/serve/serve_command.hpp"

#include "cli/hardware.hpp"
#include "cli/values.hpp"
#include "commands/serve/service.hpp"
#include "job/factorization_options.hpp"

namespace lusolve::cli {
namespace {

class ServeCommand final : public Command {
public:
    void declare(Options& options) override {
        options.input("--jobs", service_.jobs,
                      "One JSON request a line, in a file or a FIFO (stdin)");
        options.as_operand("JOBS");
        options.output("--journal", service_.journal,
                       "Record finished jobs, and skip those that earlier runs recorded");
        options.flag("--replay", service_.replay,
                     "Report skipped jobs even if JOBS is a regular file");
        options.list("--order", "ORDER", orders_, read_order,
                     "How the requests' 2-D HDF5 datasets are stored: c or fortran");
        hardware_.declare(options);
        factorization_.declare(options);
    }

    void run(Session& session) override {
        if (service_.replay && service_.journal.empty()) {
            throw Error(Status::invalid_input, "--replay needs --journal");
        }
        Service service(session, service_);
        static_cast<void>(Hardware(session, hardware_));  // so that no job waits for the start-up
        service.run();
    }

private:
    ServiceOptions service_;
    std::vector<StorageOrder> orders_;
    HardwareOptions hardware_;
    FactorizationOptions factorization_;  ///< Only checked here. Requests inherit the texts.
};

}  // namespace

std::unique_ptr<Command> make_serve() {
    return std::make_unique<ServeCommand>();
}

}  // namespace lusolve::cli
