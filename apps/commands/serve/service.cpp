#include "commands/serve/service.hpp"

#include <poll.h>
#include <unistd.h>

#include "comm/protocol/gather.hpp"
#include "io/matrix_path.hpp"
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

/// Outside any call, which might no longer be possible. The cause must not be lost over it.
void give_last_report(Console& console, Job& job, const Request& request) try {
    job.report_failure();
    console.print(to_json_line(request.label, job.report()) + '\n');
} catch (const Error& error) {
    console.alert(error.what());
}

}  // namespace

Service::Service(Session& session, const ServiceOptions& options)
    : session_(session), team_(session.team()), options_(options) {
    team_.call(Signature("opening the job list"), [&] {
        if (team_.rank() != 0) return;
        list_.emplace(options.jobs);
        if (!options.journal.empty()) journal_.emplace(options.journal);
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

    const std::string overwritten =
        from_first("checking the results", [&] { return lineage_.overwritten_result(); });
    if (!overwritten.empty()) {
        if (!first_failure_) throw Error(Status::invalid_input, overwritten);
        session_.console().warn(overwritten);
    }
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
        const Pulse pulse = [&] { team_.checkpoint(); };
        line = list_.value().next(pulse);
        // A reader that lags holds the service up here, where a signal can end it.
        if (!line.empty()) await_descriptor(STDOUT_FILENO, POLLOUT, pulse);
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
    JournalEntry entry{.job = identity_of(job, request)};
    const auto earlier = recall(entry.job);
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
            failure(entry.status, "{}: {}{}", title_of(request.label), entry.message(),
                    earlier ? " (in an earlier run; a new id makes it run again)" : "");
        return;
    }
    note_result(request, entry);
    if (request.is("release")) {
        names_.free(request.name);
    } else if (!request.name.empty()) {
        names_.keep({request, entry.fingerprint, job.kept()});
    }
}

/// A job is another job if its named factors are others, or another run of a job wrote its files.
std::string Service::identity_of(const Job& job, const Request& request) {
    std::string identity = fmt::format(R"({{"request":{})", request.canonical);
    if (const Named* named = names_.find(factors_in(request))) {
        identity += fmt::format(R"(,"factors":{},"fingerprint":{})", named->request.canonical,
                                json_string(named->fingerprint));
    }
    return identity + lineage_.marks(files_for(job, request), job.output()) + '}';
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
    if (team_.rank() != 0) return;
    for (const auto& file : files) lineage_.note_failed(file, title_of(request.label));
}

/// Ties later jobs to this one, and frees the names that would hide its file from them.
void Service::note_result(const Request& request, const JournalEntry& entry) {
    if (entry.result.empty()) return;
    const std::string result = MatrixPath(entry.result).resolved();
    if (team_.rank() == 0) {
        lineage_.note_written(result, {title_of(request.label), journal_ ? entry.mark() : 0,
                                       journal_ && journal_->is_overwritten(entry)});
    }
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

std::optional<JournalEntry> Service::recall(const std::string& job) {
    if (options_.journal.empty()) return std::nullopt;
    const std::string line =
        from_first("reading the journal", [&] { return journal_.value().take(job); });
    return line.empty() ? std::nullopt : JournalEntry::from(line);
}

void Service::perform(Job& job, const Request& request, JournalEntry& entry) {
    const bool has_worked = attempt(job, request, [&] {
        job.agree();
        on_first("checking the inputs", [&] { lineage_.require_intact(files_for(job, request)); });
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
        journal_.value().propose(entry);
    });
}

void Service::answer(const JournalEntry& entry) {
    on_first("printing a report", [&] {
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
        job.work({.keep_as = request.name, .takes_fingerprint = true, .writes = false});
        if (fingerprint_of(*job.kept()) != named.fingerprint) {
            throw Error(
                Status::invalid_input,
                "the matrix has changed; put the old one back, or give that request a new id");
        }
        named.factors = job.kept();
    } catch (const Error& error) {
        if (ends_the_service(error.status())) throw;
        named.lost =
            failure(is_final(error.status()) ? Status::invalid_input : error.status(),
                    "the factors {}, which an earlier run made on {}, cannot be made again: {}",
                    excerpt(request.name), title_of(request.label), error.what());
        throw Error(*named.lost);
    }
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
