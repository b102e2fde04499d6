#pragma once

#include "cli/command.hpp"
#include "job/task.hpp"
#include "plan/job.hpp"

namespace lusolve::cli {

/// A subcommand that gets the factors of A, computes something from them, checks it and writes it.
class FactoringCommand : public Command {
public:
    void declare(Options& options) override;
    void run(Session& session) final;

    /// Collective. All of `run` but naming the output and printing.
    Outputs work(Session& session, Report& report, const ServeOptions& serving);

    const std::filesystem::path& output() const { return output_; }

protected:
    /// What the subcommand makes.
    enum class Result : std::uint8_t { solution, inverse, factors };

    /// `verb` says in the summary what was done, such as "solved".
    FactoringCommand(Result result, std::string_view verb);

private:
    /// Collective.
    virtual void compute(const Task& task) = 0;

    /// Why mixed factors of a double type will not do. Empty if they may.
    virtual std::string_view why_native() const { return ""; }

    virtual bool to_last_digit() const { return false; }

    /// Whether it solves with the transpose or the conjugate transpose.
    virtual bool transposes() const { return false; }

    plan::Job job_for(const System& system, const ServeOptions& serving) const;
    Use use_of_a() const;
    FactorizationOptions options_for(const System& system, Console& console) const;
    std::string summary(const Report& report, std::string_view description) const;

    Result result_;
    std::string_view verb_;
    SystemOptions system_;
    HardwareOptions hardware_;
    FactorizationOptions factorization_;
    std::filesystem::path output_;
    std::filesystem::path trace_;
};

}  // namespace lusolve::cli
