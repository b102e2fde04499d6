#include "cli/settings.hpp"

#include <fstream>

#include <nlohmann/json.hpp>

#include "cli/values.hpp"

namespace lusolve::cli {
namespace {

void apply(const Option& option) try {
    if (option.text) option.set(*option.text);
} catch (const Error& error) {
    throw failure(error.status(), "{}: {}", option.origin, error.what());
}

/// For a rank that has yet to start MPI. Without it, the others can only have reported its loss.
bool is_from_an_older_run(const std::filesystem::path& report) try {
    return std::filesystem::is_regular_file(report) &&
           nlohmann::json::parse(std::ifstream(report)).at("status") != "rank_lost";
} catch (const std::exception&) {
    return false;  // it is no report
}

void remove_behind_links(const std::filesystem::path& path) {
    std::error_code there_is_none;
    std::filesystem::remove(std::filesystem::canonical(path, there_is_none), there_is_none);
}

}  // namespace

void Settings::declare_shared() {
    options_.value("--timeout", "SECONDS", timeout_, read_seconds,
                   fmt::format("How long a rank may be silent ({}); 0 waits for ever", timeout_));
    options_.input("--config", config_path_, "Take options from a TOML file; flags win over it");
    options_.output("--report", report_, "Write a JSON report, on failure too");
}

void Settings::take(const std::function<void()>& find_texts, const Settings* outer) {
    keeping_mistakes(find_texts);
    apply_texts();
    keeping_mistakes([&] {
        if (config_path_.empty()) return;
        config_ = Config(config_path_);
        config_.give_to(options_, subcommand_, catalog_);
    });
    keeping_mistakes([&] { options_.place_operands(); });
    if (outer != nullptr) keeping_mistakes([&] { inherit(*outer); });
    options_.drop_moot_texts();
    apply_texts();
}

void Settings::inherit(const Settings& outer) {
    options_.inherit(outer.options_);
    for (const std::string& table : {subcommand_, outer.subcommand_, std::string()}) {
        outer.config_.hand_down(options_, table);
    }
}

void Settings::keeping_mistakes(const std::function<void()>& step) try { step(); } catch (...) {
    if (!mistake_) mistake_ = std::current_exception();
}

void Settings::apply_texts() {
    for (const Option& option : options_.all()) keeping_mistakes([&] { apply(option); });
}

void Settings::agree(Team& team, const Signature& signature) const {
    team.call(Signature(signature.name()), [&] {
        if (mistake_) std::rethrow_exception(mistake_);
    });
    team.call(options_.sign(signature), [] {});
}

void Settings::remove_older_report() const try {
    if (!is_from_an_older_run(report_)) return;
    options_.check_output(report_);
    // Once more: the check may have taken so long that the others have given up.
    if (is_from_an_older_run(report_)) remove_behind_links(report_);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): `clear_the_way` tells all ranks
}

void Settings::clear_the_way(Team& team) const {
    team.call(Signature("checking the outputs"), [&] {
        if (team.rank() != 0) return;
        options_.check_outputs();
        remove_behind_links(report_);
    });
}

std::unique_ptr<AtomicFile> Settings::draft_report(const Report& report) const {
    if (report_.empty()) return nullptr;
    auto file = std::make_unique<AtomicFile>(report_);
    file->write(to_json(report));
    file->finish();
    return file;
}

void Settings::report_failure(const Report& report, Console& console) const try {
    options_.check_output(report_);
    if (const auto file = draft_report(report)) file->commit();
} catch (const Error& second) {
    const bool said_already = report.message.ends_with(second.what());
    if (!said_already) console.alert(fmt::format("no report: {}", second.what()));
}

}  // namespace lusolve::cli
