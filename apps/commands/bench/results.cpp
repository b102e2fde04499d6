#include "commands/bench/results.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "driver/timing.hpp"

namespace lusolve::bench {
namespace {

using Json = nlohmann::ordered_json;

double tflops(const Result& result, const Measurements& measured) {
    return lu_tflops(result.n, result.type, measured.factor.median());
}

/// One contender's figures for one task.
struct Cell {
    Timings timings;
    std::string remark;

    std::string text() const {
        return fmt::format("{:10.3f} ms {:>5.1f}%  {:<17}", timings.median() * 1e3,
                           timings.spread() * 100, remark);
    }
};

std::string columns(std::string_view ours, std::string_view peers) {
    return fmt::format("{:15}{:<39}{}\n", "", ours, peers);
}

template <class CellOf>
std::string line(const Result& result, std::string_view task, const CellOf& cell_of) {
    const Cell ours = cell_of(result.ours);
    if (!result.peer) return fmt::format("  {:<11}{}\n", task, ours.text());
    const Cell peer = cell_of(*result.peer);
    return fmt::format("  {:<11}{}{}{:6.2f}x\n", task, ours.text(), peer.text(),
                       peer.timings.median() / ours.timings.median());
}

Json json_of(const Timings& timings) {
    return {{"median", timings.median()}, {"spread", timings.spread()}, {"runs", timings.seconds}};
}

Json json_of(const Result& result, const Measurements& measured) {
    Json solves = Json::array();
    for (const Measurements::Solve& solve : measured.solves) {
        solves.push_back({{"nrhs", solve.nrhs},
                          {"seconds", json_of(solve.timings)},
                          {"residual", solve.residual},
                          {"refinement", solve.refinement}});
    }
    Json json{
        {"name", measured.name},
        {"factor", {{"seconds", json_of(measured.factor)}, {"tflops", tflops(result, measured)}}},
        {"solves", solves}};
    if (!measured.checked.seconds.empty()) {
        json["checked"] = {{"seconds", json_of(measured.checked)}, {"digits", measured.digits}};
    }
    return json;
}

}  // namespace

double Timings::median() const {
    std::vector<double> sorted = seconds;
    std::ranges::sort(sorted);
    return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

double Timings::spread() const {
    const auto [fastest, slowest] = std::ranges::minmax(seconds);
    return (slowest - fastest) / median();
}

std::string to_table(const Result& result) {
    std::string text = fmt::format("{}, n = {}; GEMM runs at {:.3g} TFLOP/s; {:.0f}% is emulated\n",
                                   letter_of(result.type), result.n, result.gemm_tflops,
                                   100 * result.emulated_share);
    text += columns(result.ours.name, result.peer ? result.peer->name : "");
    text += line(result, "factor", [&](const Measurements& measured) {
        return Cell{measured.factor, fmt::format("{:.3g} TFLOP/s", tflops(result, measured))};
    });
    for (std::size_t i = 0; i < result.ours.solves.size(); ++i) {
        const std::string task = fmt::format("solve {}", result.ours.solves[i].nrhs);
        text += line(result, task, [&](const Measurements& measured) {
            const Measurements::Solve& solve = measured.solves.at(i);
            return Cell{solve.timings, fmt::format("residual {:.1e}", solve.residual)};
        });
        const std::string& ours = result.ours.solves[i].refinement;
        const std::string theirs = result.peer ? result.peer->solves.at(i).refinement : "";
        if (!ours.empty() || !theirs.empty()) text += columns(ours, theirs);
    }
    text += line(result, "both", [](const Measurements& measured) {
        Timings sum = measured.factor;
        std::ranges::transform(sum.seconds, measured.solves.at(0).timings.seconds,
                               sum.seconds.begin(), std::plus{});
        return Cell{sum, "the first two"};
    });
    const Cell checked{result.ours.checked, fmt::format("{} digits", result.ours.digits)};
    return text + fmt::format("  {:<11}{}\n", "checked", checked.text());
}

std::string to_json(const std::vector<std::pair<std::string, std::string>>& setting,
                    const std::vector<Result>& results) {
    Json json;
    for (const auto& [key, value] : setting) json["setting"][key] = value;
    for (const Result& result : results) {
        json["results"].push_back({{"type", std::string{letter_of(result.type)}},
                                   {"n", result.n},
                                   {"gemm_tflops", result.gemm_tflops},
                                   {"emulated_share", result.emulated_share},
                                   {"lusolve", json_of(result, result.ours)},
                                   {"peer", result.peer ? json_of(result, *result.peer) : Json()}});
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace lusolve::bench
