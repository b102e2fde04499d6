#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace lusolve::cli {

class Options;
class Session;

/// One subcommand's options and work.
class Command {
public:
    virtual ~Command() = default;

    /// Binds options to members. By the time of `run`, all ranks have the same values in them.
    virtual void declare(Options& /*options*/) {}

    /// Once the options have their values: keeps the outputs from files that only an input names.
    virtual void protect_inputs(Options& /*options*/) const {}

    /// Collective. It must end alike on all ranks: so a step that can fail or take long on only
    /// some of them belongs in a `Team::call`.
    virtual void run(Session& session) = 0;

    /// Whether it may run where MPI has made each process of a launch a job of its own.
    virtual bool allows_a_split_job() const { return false; }
};

struct Subcommand {
    std::string_view name;
    std::string_view summary;
    std::function<std::unique_ptr<Command>()> make;
};

}  // namespace lusolve::cli
