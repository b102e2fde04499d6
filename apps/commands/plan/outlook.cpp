#include "commands/plan/outlook.hpp"

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "cli/values.hpp"
#include "io/traffic_json.hpp"

namespace lusolve::cli {
namespace {

std::string labelled(std::string_view label, std::string_view value) {
    return fmt::format("{:<10} {}\n", label, value);
}

std::string text_of(const Speed& speed) {
    const auto& [course, volumes] = speed.projection;
    std::string text = labelled(
        "projected",
        fmt::format("{:.3g} s to factor, {:.1f} TFLOP/s; each GPU at {:.0f}% of a lone, full one",
                    course.seconds, speed.tflops, 100 * speed.efficiency));
    text += labelled(
        "updates", fmt::format("run {:.0f}% of the time", 100 * course.updating / course.seconds));
    if (course.transfers.empty()) return text;
    const Volume most = std::ranges::max(volumes, {}, &Volume::bytes_received);
    text += labelled("traffic", fmt::format("a rank receives up to {}, in {}",
                                            format_bytes(double(most.bytes_received)),
                                            count_of(most.collectives, "collective")));
    for (const auto& [purpose, transfers] : course.transfers) {
        text += labelled(
            "", fmt::format("{:<15} {:8.3f} s, {:3.0f}% behind an update", purpose,
                            transfers.seconds, 100 * transfers.hidden / transfers.seconds));
    }
    return text;
}

void add_speed(nlohmann::ordered_json& json, const Speed& speed) {
    const auto& [course, volumes] = speed.projection;
    json["seconds"] = course.seconds;
    json["tflops"] = speed.tflops;
    json["efficiency"] = speed.efficiency;
    json["transfers"] = nlohmann::ordered_json::object();
    for (const auto& [purpose, transfers] : course.transfers) {
        json["transfers"][std::string(purpose)] = {{"seconds", transfers.seconds},
                                                   {"hidden", transfers.hidden}};
    }
    json["traffic"] = traffic_json(volumes);
}

}  // namespace

std::string text_of(const Outlook& outlook, const plan::Card& card) {
    const auto& [job, footprint, overhead, largest_n, speed] = outlook;
    return labelled("job", fmt::format("{0}x{0} in type {1}, on {2} x {3}", job.n,
                                       letter_of(job.type), job.gpus(), card.name)) +
           labelled("options", fmt::format("--grid {} --block {} --pivot {}", job.grid.text(),
                                           job.block, name_in(pivot_rules, job.pivoting))) +
           labelled("memory",
                    fmt::format("{} a rank: {} for A, {} of workspace, {} for the libraries",
                                format_bytes(footprint.total() + overhead),
                                format_bytes(footprint.matrix), format_bytes(footprint.workspace),
                                format_bytes(overhead))) +
           labelled("largest n", std::to_string(largest_n)) + (speed ? text_of(*speed) : "");
}

std::string json_of(const Outlook& outlook) {
    const auto& [job, footprint, overhead, largest_n, speed] = outlook;
    nlohmann::ordered_json json{{"n", job.n},
                                {"type", std::string{letter_of(job.type)}},
                                {"grid", job.grid.text()},
                                {"block", job.block},
                                {"pivot", name_in(pivot_rules, job.pivoting)},
                                {"memory",
                                 {{"matrix", Index(footprint.matrix)},
                                  {"workspace", Index(footprint.workspace)},
                                  {"libraries", Index(overhead)}}},
                                {"largest_n", largest_n},
                                {"seconds", nullptr},
                                {"tflops", nullptr},
                                {"efficiency", nullptr},
                                {"transfers", nullptr},
                                {"traffic", nullptr}};
    if (speed) add_speed(json, *speed);
    return json.dump(2) + '\n';
}

}  // namespace lusolve::cli
