#include "commands/serve/service.hpp"

#include <ranges>

#include <poll.h>
#include <unistd.h>

#include "comm/protocol/gather.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

bool ends_the_service(Status status) {
    return status == Status::interrupted || status == Status::rank_lost;
}

/// Whether a job's entries alone make it end so. If not, a resumed run tries it again: a file, a
/// folder, a permission or memory that was lacking may be there by then.
bool is_final(Status status) {
    return status != Status::resource && status != Status::invalid_input &&
           !ends_the_service(status);
}

/// The name of the factors that a request uses or releases, or the path of their file.
std::string factors_in(const Request& request) {
    if (request.is("release")) return request.name;
    const auto given = request.options.find("factors");
    return given == request.options.end() ? "" : given->second;
}

std::string fingerprint_of(const KeptFactors& factors) {
    return fmt::format("{}{}-{:016x}", letter_of(factors.type), factors.n, factors.fingerprint);
}

std::string title_of(const RequestLabel& label) {
    return fmt::format("line {}{}", label.line, label.id == "null" ? "" : " (id " + label.id + ")");
}

JournalEntry::Files unknown_states(const auto& paths) {
    JournalEntry::Files files;
    for (const std::filesystem::path& path : paths) files[path] = {};
    return files;
}

/// Why a job lacks what an earlier run made for it. That is no fault of its own, so not final.
Error not_made_again(std::string_view what, const RequestLabel& maker, const Error& cause) {
    return failure(is_final(cause.status()) ? Status::invalid_input : cause.status(),
                   "{}, which an earlier run made on {}, cannot be made again: {}", what,
                   title_of(maker), cause.what());
}

/// Outside any call, which might no longer be possible. The cause must not be lost over it.
void give_last_report(Console& console, Job& job, const Request& request) try {
    job.report_failure();
    console.print(to_json_line(request.label, job.report()) + '\n');
} catch (const Error& error) {
    console.alert(error.what());
}

}  // namespace

Service::Service(Session& session, const ServiceOptions& options)
    : session_(session),
      team_(session.team()),
      options_(options),
      pulse_([this] { team_.checkpoint(); }),
      files_(pulse_) {
    team_.call(Signature("opening the job list"), [&] {
        if (team_.rank() != 0) return;
        const JobList& list = list_.emplace(options.jobs);
        if (options.journal.empty()) return;
        Journal& journal = journal_.emplace(options.journal, files_);
        std::optional<Outline> outline;
        if (list.is_file() && journal.has_entries()) outline.emplace(session, options.jobs, pulse_);
        resumption_.emplace(journal, files_, lineage_, std::move(outline));
    });
    on_first("settling the journal", [&] {
        if (!journal_ || !journal_->in_doubt()) return;
        if (!replays()) session_.console().print(journal_->in_doubt()->replay() + '\n');
        journal_->confirm();
    });
}

void Service::run() {
    session_.console().note("ready for requests");
    while (const auto request = await_request()) serve(*request);

    std::string tally = count_of(jobs_, "job");
    if (skipped_ > 0) tally += fmt::format(" ({} in earlier runs)", skipped_);
    if (first_failure_) {
        throw failure(first_failure_->status(), "served {}, of which {} failed, first on {}", tally,
                      failures_, first_failure_->what());
    }
    session_.report().message = "served " + tally;
    session_.console().note(session_.report().message);
}

std::optional<Request> Service::await_request() {
    std::string line;
    team_.rest(Signature("the wait for a request"), [&] {
        line = list_.value().next(pulse_);
        // A reader that lags holds the service up here, where a signal can end it.
        if (!line.empty()) await_descriptor(STDOUT_FILENO, POLLOUT, pulse_);
    });
    line = from_first("sharing a request", [&] { return line; });
    if (line.empty()) return std::nullopt;
    Request request = parse_request(line, list_ ? list_->line_number() : 0);
    if (!request.is_echo()) return request;
    // Behind a launcher, this is the only sign of it. Each answer would bring another such line.
    return team_.call(Signature("refusing the job list"), [&] {
        if (team_.rank() != 0) return request;
        throw failure(Status::invalid_input,
                      "line {} of the job list is lusolve's own output; send that elsewhere",
                      request.label.line);
    });
}

void Service::serve(const Request& request) {
    // Even if the job fails or its op is garbled: later ones must not take old factors for the new.
    if (!request.is("release")) names_.free(request.name);

    Job job(session_, request);
    JournalEntry entry = entry_for(job, request);
    const auto earlier = recall(entry, request);
    if (earlier) {
        entry = *earlier;
        ++skipped_;
        on_first("printing a report", [&] {
            if (replays()) session_.console().print(entry.replay(request.label.line) + '\n');
        });
    } else {
        perform(job, request, entry);
    }

    ++jobs_;
    if (entry.status != Status::ok) {
        note_failure(job, request, entry);
        if (failures_++ > 0) return;
        first_failure_ =
            failure(entry.status, "{}: {}{}", title_of(request.label), entry.reported("message"),
                    earlier ? " (in an earlier run; a new id makes it run again)" : "");
        return;
    }
    note_result(request, entry, earlier.has_value());
    if (request.is("release")) {
        names_.free(request.name);
    } else if (!request.name.empty()) {
        names_.keep({request, job.options(), entry.fingerprint, job.kept()});
    }
}

/// A job is another job if its named factors are others, or another run of a job wrote its files.
/// Its config counts by the options that it gives.
JournalEntry Service::entry_for(Job& job, const Request& request) {
    JournalEntry entry{.job = fmt::format(R"({{"request":{})", request.canonical),
                       .options = job.options(),
                       .outputs = unknown_states(job.outputs())};
    if (const Named* named = names_.find(factors_in(request))) {
        entry.job += fmt::format(R"(,"factors":{},"fingerprint":{})", named->request.canonical,
                                 json_string(named->fingerprint));
        for (const auto& [key, text] : named->options) entry.options["factors." + key] = text;
    }
    Lineage::Files inputs = files_for(job, request);
    entry.job += lineage_.marks(inputs) + '}';
    inputs.erase("--config");
    entry.inputs = unknown_states(std::views::values(inputs));
    return entry;
}

Lineage::Files Service::files_for(const Job& job, const Request& request) {
    Lineage::Files files = job.inputs();
    if (names_.find(factors_in(request)) != nullptr) files.erase("--factors");
    return files;
}

/// Keeps later jobs from what has the names that this one was to fill, unless it read that itself.
void Service::note_failure(const Job& job, const Request& request, const JournalEntry& entry) {
    std::vector<std::filesystem::path> files;
    if (entry.status == Status::invalid_input) {
        files = request.outputs_meant();
        for (const std::string& name : names_.meant_by(request)) {
            names_.free(name);
            files.emplace_back(name);
        }
    }
    files.push_back(job.output());
    if (!request.is("release")) files.emplace_back(request.name);
    std::erase_if(files, [&](const auto& file) { return file.empty() || job.reads(file); });
    free_names_hiding(files);
    on_first("noting a failure", [&] {
        for (const auto& file : files) lineage_.note_failed(file, title_of(request.label));
    });
}

/// Ties later jobs to this one, and frees the names that would hide its file from them.
void Service::note_result(const Request& request, const JournalEntry& entry, bool was_skipped) {
    if (entry.result.empty()) return;
    on_first("noting a result", [&] {
        std::unique_ptr<Lineage::Debt> debt;
        if (was_skipped && !resumption_.value().is_in_place(entry, entry.result)) {
            debt = std::make_unique<Lineage::Debt>(Lineage::Debt{request, entry});
        }
        lineage_.note_written(entry.result, journal_ ? entry.mark() : 0, std::move(debt));
    });
    if (request.is("factor")) free_names_hiding({entry.result});
}

void Service::free_names_hiding(const std::vector<std::filesystem::path>& files) {
    const auto next_name = [&] {
        for (const std::filesystem::path& file : files) {
            if (std::string name = names_.hiding(file); !name.empty()) return name;
        }
        return std::string();
    };
    for (std::string name; !(name = from_first("looking for factors", next_name)).empty();) {
        names_.free(name);
    }
}

std::optional<JournalEntry> Service::recall(const JournalEntry& wanted, const Request& request) {
    if (options_.journal.empty()) return std::nullopt;
    std::optional<JournalEntry> earlier;
    const std::string line = from_first("reading the journal", [&] {
        earlier = resumption_.value().recall(wanted, request.label.line);
        return earlier ? earlier->line() : "";
    });
    return earlier || line.empty() ? earlier : JournalEntry::from(line);
}

void Service::perform(Job& job, const Request& request, JournalEntry& entry) {
    const bool has_worked = attempt(job, request, [&] {
        job.agree();
        restore_inputs(job, request);
        team_.call(Signature("checking the inputs"), [&] {
            lineage_.require_made(files_for(job, request));
            if (resumption_) resumption_->begin(entry);
        });
        const auto kept = factors_for(request);
        if (request.is("release")) {
            job.report().message = fmt::format("released '{}'", request.name);
        }
        const bool must_recognize = !request.name.empty() && !options_.journal.empty();
        job.work({.kept = kept, .keep_as = request.name, .takes_fingerprint = must_recognize});
        if (job.kept()) entry.fingerprint = fingerprint_of(*job.kept());
    });
    propose(job, request, entry);
    if (has_worked && !attempt(job, request, [&] { job.commit(); })) propose(job, request, entry);
    answer(entry);
}

/// Returns whether the step succeeded. If not, the job has failed alone, or this throws.
bool Service::attempt(Job& job, const Request& request, const std::function<void()>& step) try {
    step();
    return true;
} catch (const Error& error) {
    job.fail(error);
    if (ends_the_service(error.status())) {
        if (team_.rank() == 0) give_last_report(session_.console(), job, request);
        throw;
    }
    session_.console().warn(fmt::format("{}: {}", title_of(request.label), error.what()));
    on_first("writing the report", [&] { job.report_failure(); });
    return false;
}

void Service::propose(Job& job, const Request& request, JournalEntry& entry) {
    entry.status = job.report().status;
    entry.report = to_json_line(request.label, job.report());
    entry.result = job.result();
    if (options_.journal.empty()) return;
    on_first("writing the journal", [&] {
        if (!is_final(entry.status)) return journal_.value().withdraw();
        entry.output = job.last_output();
        entry.outputs = unknown_states(job.outputs());
        journal_.value().propose(entry);
    });
}

void Service::answer(const JournalEntry& entry) {
    on_first("printing a report", [&] {
        if (journal_) journal_->complete();
        session_.console().print(entry.report + '\n');
        if (journal_) journal_->confirm();
    });
}

std::shared_ptr<const KeptFactors> Service::factors_for(const Request& request) {
    const std::string name = factors_in(request);
    if (name.empty()) return nullptr;
    Named* const named = names_.find(name);
    if (named == nullptr) {
        const std::string file = from_first("looking for factors", [&] {
            std::error_code unknown;  // which opening it will explain
            return std::filesystem::exists(name, unknown) || unknown ? name : "";
        });
        if (!request.is("release") && !file.empty()) return nullptr;
        throw failure(Status::invalid_input, "no factors are kept under the name {}{}",
                      excerpt(name), request.is("release") ? "" : ", and there is no such file");
    }
    if (request.is("release")) return nullptr;
    if (request.is("factor")) {
        throw failure(Status::invalid_input,
                      "factors: {} are kept already; factor takes only a file", excerpt(name));
    }
    if (!named->factors) factor_again(*named);
    return named->factors;
}

/// An earlier run's factors went with it. Only a job that needs them brings them back.
void Service::factor_again(Named& named) {
    if (named.lost) throw Error(*named.lost);
    const Request& request = named.request;
    session_.console().note(
        fmt::format("factoring '{}' again, which an earlier run kept", request.name));
    try {
        Job job(session_, request);
        job.agree();
        restore_inputs(job, request);
        job.work({.keep_as = request.name, .takes_fingerprint = true, .writes = false});
        if (fingerprint_of(*job.kept()) != named.fingerprint) {
            throw Error(
                Status::invalid_input,
                "the matrix has changed; put the old one back, or give that request a new id");
        }
        named.factors = job.kept();
    } catch (const Error& error) {
        if (ends_the_service(error.status())) throw;
        named.lost = not_made_again("the factors " + excerpt(request.name), request.label, error);
        throw Error(*named.lost);
    }
}

/// Writes those files again that a skipped job had made for this one, and a later job replaced.
void Service::restore_inputs(const Job& job, const Request& request) {
    if (options_.journal.empty()) return;
    for (const auto& input : files_for(job, request)) {
        Index line = 0;
        const std::string maker = from_first("looking for an input", [&] {
            const Lineage::Debt* debt = lineage_.debt_of(input.second);
            if (debt == nullptr) return std::string();
            line = debt->request.label.line;
            return debt->request.text;
        });
        if (!maker.empty()) write_again(input.second, parse_request(maker, line));
    }
}

void Service::write_again(const std::filesystem::path& file, const Request& request) try {
    session_.console().note(fmt::format("making {} again, as an earlier run did", file.string()));
    Job job(session_, request);
    job.agree();
    team_.call(Signature("checking the inputs"), [&] {
        if (!resumption_) return;
        if (resumption_->would_repeat(lineage_.debt_of(file)->entry, entry_for(job, request))) {
            return;
        }
        throw Error(
            Status::invalid_input,
            "its own inputs have changed; give that request a new id, or start a new journal");
    });
    restore_inputs(job, request);
    job.write_again({.kept = factors_for(request)});
    on_first("noting a result",
             [&] { lineage_.note_written(file, lineage_.debt_of(file)->entry.mark()); });
} catch (const Error& error) {
    if (ends_the_service(error.status())) throw;
    throw not_made_again(file.string(), request.label, error);
}

bool Service::replays() const {
    return options_.replay || !list_.value().is_file();
}

void Service::on_first(std::string_view activity, const std::function<void()>& body) {
    team_.call_despite_signals(Signature(activity), [&] {
        if (team_.rank() == 0) body();
    });
}

std::string Service::from_first(std::string_view activity,
                                const std::function<std::string()>& body) {
    return team_.call(Signature(activity), [&] {
        const bool is_first = team_.rank() == 0;
        const std::string text = is_first ? body() : "";
        const Index size = all_gather<Index>(team_, std::ssize(text)).front();
        const std::vector<char> letters =
            exchange_arrays(team_, std::vector(text.begin(), text.end()),
                            is_first ? all_ranks(team_) : std::vector<int>{}, {0},
                            [=](int) { return size; })
                .front();
        return std::string(letters.begin(), letters.end());
    });
}

}  // namespace lusolve::cli
