#pragma once

#include "cli/command.hpp"
#include "solve/factorization.hpp"

namespace lusolve::cli {

/// A subcommand that factors A, computes something from the factors, checks it and writes it.
class FactoringCommand : public Command {
public:
    void declare(Options& options) override;
    void run(Session& session) final;

protected:
    /// `verb` says in the summary what was done, such as "solved".
    explicit FactoringCommand(std::string_view verb) : verb_(verb) {}

    SystemOptions& system_options() { return system_; }

private:
    /// Collective.
    virtual void compute(const Task& task) = 0;

    std::string summary(const Report& report, const System& system) const;

    std::string_view verb_;
    SystemOptions system_;
    HardwareOptions hardware_;
    FactorizationOptions factorization_;
    std::filesystem::path output_;
};

}  // namespace lusolve::cli
