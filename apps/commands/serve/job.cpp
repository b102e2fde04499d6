#include "commands/serve/job.hpp"

#include <algorithm>
#include <array>

#include "commands/factor/factor_command.hpp"
#include "commands/invert/invert_command.hpp"
#include "commands/solve/solve_command.hpp"
#include "io/matrix_path.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

/// These change no more of a result than its rounding, and may differ from run to run.
constexpr std::array machine_options{"backend", "grid", "block", "memory", "timeout"};

std::unique_ptr<FactoringCommand> command_for(const Request& request) {
    if (request.is("solve")) return make_solve();
    if (request.is("factor")) return make_factor();
    return request.is("invert") ? make_invert() : nullptr;
}

void check_op_and_name(const Request& request, bool has_command) {
    const auto refuse = [](std::string_view why) {
        throw failure(Status::invalid_input, "{}", why);
    };
    if (request.mistake) refuse(*request.mistake);
    if (request.is("release")) {
        if (request.name.empty()) refuse("a release needs the name of the factors");
    } else if (!has_command) {
        const std::string op = request.label.op.value_or("");
        refuse(fmt::format("op: expected one of {}, not {}{}", names_in(operations), excerpt(op),
                           suggestion_in(operations, op)));
    } else if (!request.name.empty() && !request.is("factor")) {
        refuse(R"(name: goes only with factor and release; kept factors are used with "factors")");
    }
}

}  // namespace

Job::Job(Session& session, const Request& request)
    : session_(session),
      request_(request),
      report_{.ranks = session.report().ranks, .versions = session.report().versions},
      command_(command_for(request)),
      settings_(session.settings().catalog(), request.label.op.value_or("")) {
    if (command_) command_->declare(settings_.options());
    settings_.declare_shared();
    settings_.take([&] { give_texts(); }, &session.settings());
}

Job::~Job() {
    if (outer_timeout_) session_.team().set_timeout(*outer_timeout_);
}

/// Known keys take effect despite unknown ones, so that `report` gets the failure. A request that
/// is not legible gets no options: its report might land on an input that went unread.
void Job::give_texts() {
    const bool is_legible = !request_.mistake && (command_ || request_.is("release"));
    std::optional<Error> mistake;
    for (const auto& [key, text] : request_.options) {
        if (!is_legible) break;
        try {
            give_text(key, text);
        } catch (const Error& error) {
            if (!mistake) mistake = error;
        }
    }
    check_op_and_name(request_, command_ != nullptr);
    if (mistake) throw Error(*mistake);
}

void Job::give_text(const std::string& key, const std::string& text) {
    Options& options = settings_.options();
    if (Option* const option = options.find(key)) {
        return option->give(text, key, !request_.unquoted.contains(key));
    }
    options.keep_safe(key, text);
    std::vector<std::string> known{"id", "op", "name"};
    for (const Option& option : options.all()) known.push_back(option.key());
    throw failure(Status::invalid_input, "the request: unknown key {}{}", excerpt(key),
                  settings_.catalog().hint(key, known));
}

void Job::agree() {
    settings_.agree(session_.team(), Signature("a request"));
    outer_timeout_ = session_.team().timeout();
    session_.team().set_timeout(settings_.timeout());
}

void Job::work(const ServeOptions& serving) {
    Team& team = session_.team();
    if (serving.writes) settings_.clear_the_way(team);
    if (command_) products_ = command_->work(session_, report_, serving);
    report_.seconds.total = clock_.seconds();
    if (!serving.writes || settings_.report().empty()) return;
    team.call(Signature("writing the report"), [&] {
        if (team.rank() == 0) report_file_ = settings_.draft_report(report_);
    });
}

void Job::write_again(const ServeOptions& serving) {
    products_ = command_->work(session_, report_, serving);
    commit();
}

void Job::commit() {
    session_.team().call_despite_signals(Signature("naming the output files"), [&] {
        products_.commit();
        if (report_file_) report_file_->commit();
    });
}

void Job::fail(const Error& error) {
    products_ = {};
    report_file_.reset();
    report_.fail(error);
    report_.seconds.total = clock_.seconds();
}

void Job::report_failure() const {
    settings_.report_failure(report_, session_.console());
}

std::map<std::string, std::string> Job::options() {
    std::map<std::string, std::string> texts;
    for (const Option& option : settings_.options().all()) {
        if (!option.text || std::ranges::count(machine_options, option.key()) > 0) continue;
        const bool is_off = option.value_name.empty() && value_in(switches, *option.text) == false;
        if (!is_off) texts[option.key()] = *option.text;
    }
    return texts;
}

std::vector<std::filesystem::path> Job::outputs() {
    const auto read = inputs();
    std::vector<std::filesystem::path> files;
    for (const Option& option : settings_.options().all()) {
        if (!option.text || !option.is_file() || read.contains(option.name())) continue;
        if (report_.status == Status::ok || option.key() == "report") {
            files.emplace_back(*option.text);
        }
    }
    return files;
}

std::map<std::string, std::filesystem::path> Job::inputs() const {
    auto files = settings_.options().inputs();  // with the values of unknown keys
    std::erase_if(files, [](const auto& file) { return !file.first.starts_with("--"); });
    return files;
}

bool Job::reads(const std::filesystem::path& file) const {
    return std::ranges::any_of(inputs(), [&](const auto& input) {
        return MatrixPath(input.second).resolved() == MatrixPath(file).resolved();
    });
}

std::filesystem::path Job::result() const {
    return report_.status == Status::ok ? output() : "";
}

std::filesystem::path Job::last_output() const {
    return report_.status == Status::ok && !settings_.report().empty() ? settings_.report()
                                                                       : result();
}

}  // namespace lusolve::cli
