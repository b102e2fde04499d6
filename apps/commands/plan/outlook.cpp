#include "commands/plan/outlook.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "cli/values.hpp"
#include "io/json_values.hpp"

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
    if (const Volume& first = volumes.front(); first.bytes_loaded > 0) {
        text += labelled("host link", fmt::format("the first rank loads {} and stores {}",
                                                  format_bytes(double(first.bytes_loaded)),
                                                  format_bytes(double(first.bytes_stored))));
    }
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

std::string choices_of(const plan::Job& job) {
    return fmt::format("--grid {} --block {} --pivot {}", job.grid.text(), job.block,
                       name_in(pivot_rules, job.pivoting));
}

std::string text_of(const Limits& limits) {
    std::string text = std::to_string(limits.usual);
    if (limits.fitted.n > limits.usual) {
        text += fmt::format(", or {} with {}", limits.fitted.n, choices_of(limits.fitted));
    }
    if (limits.mixed) text += fmt::format("; {} in mixed precision", *limits.mixed);
    if (limits.streamed) text += fmt::format("; {} streamed", *limits.streamed);
    return text;
}

/// A job that is refused may need more bytes than an integer holds.
nlohmann::ordered_json whole_bytes(double bytes) {
    if (bytes < 0x1p63) return Index(std::ceil(bytes));
    return bytes;
}

}  // namespace

std::string text_of(const Outlook& outlook, const plan::Card& card) {
    const plan::Job& job = outlook.job;
    const auto [matrix, sides, workspace, on_host] = outlook.footprint;
    std::string text =
        labelled("job", fmt::format("{0}x{0} in type {1}, with {2}, on {3} x {4}", job.n,
                                    letter_of(job.type), count_of(job.nrhs, "right-hand side"),
                                    job.gpus(), card.name));
    text += labelled("options", choices_of(job));
    if (!outlook.concessions.text.empty()) text += labelled("to fit", outlook.concessions.text);
    if (job.precision == Precision::mixed) {
        text += labelled("precision",
                         outlook.fallback.empty() ? "mixed" : "native, since " + outlook.fallback);
    }
    text += labelled(
        "memory",
        fmt::format("{} a rank: {} for A, {} for B and X, {} of workspace, {} for the libraries",
                    format_bytes(outlook.footprint.total() + outlook.overhead),
                    format_bytes(matrix), format_bytes(sides), format_bytes(workspace),
                    format_bytes(outlook.overhead)));
    if (job.is_streamed) {
        const std::string otherwise =
            outlook.least_gpus ? fmt::format("; {} GPUs would hold A", *outlook.least_gpus) : "";
        text += labelled("streamed", fmt::format("from {} of host memory a rank{}",
                                                 format_bytes(on_host), otherwise));
    }
    text += labelled("largest n", text_of(outlook.limits));
    return outlook.speed ? text + text_of(*outlook.speed) : text;
}

Error refusal_of(const Outlook& outlook) {
    const plan::Job& job = outlook.job;
    std::string remedy = fmt::format("not even {} GPUs hold it", most_gpus);
    if (outlook.least_gpus) {
        remedy = fmt::format("the least number of GPUs that hold it is {}{}", *outlook.least_gpus,
                             *outlook.least_gpus <= job.gpus() ? ", on another grid" : "");
    }
    return failure(Status::resource,
                   "n = {} in type {} does not fit {}: a rank needs at least {} and has {}, so the "
                   "largest n is {}; {}",
                   job.n, letter_of(job.type), count_of(job.gpus(), "such GPU"),
                   format_bytes(outlook.needed), format_bytes(outlook.available),
                   outlook.limits.streamed.value_or(outlook.limits.fitted.n), remedy);
}

std::string json_of(const Outlook& outlook) {
    const plan::Job& job = outlook.job;
    const plan::Job& largest = outlook.limits.fitted;
    nlohmann::ordered_json json{{"fits", outlook.fits},
                                {"n", job.n},
                                {"nrhs", job.nrhs},
                                {"type", std::string{letter_of(job.type)}},
                                {"gpus", job.gpus()},
                                {"grid", job.grid.text()},
                                {"block", job.block},
                                {"pivot", name_in(pivot_rules, job.pivoting)},
                                {"fitted", outlook.concessions.options},
                                {"precision", name_in(precisions, job.precision)},
                                {"fallback", nullptr},
                                {"streamed", job.is_streamed},
                                {"memory",
                                 {{"matrix", whole_bytes(outlook.footprint.matrix)},
                                  {"right_hand_sides", whole_bytes(outlook.footprint.sides)},
                                  {"workspace", whole_bytes(outlook.footprint.workspace)},
                                  {"host", whole_bytes(outlook.footprint.on_host)},
                                  {"libraries", whole_bytes(outlook.overhead)},
                                  {"needed", whole_bytes(outlook.needed)},
                                  {"available", whole_bytes(outlook.available)}}},
                                {"least_gpus", or_null(outlook.least_gpus)},
                                {"largest_n", outlook.limits.usual},
                                {"largest_fitted",
                                 {{"n", largest.n},
                                  {"grid", largest.grid.text()},
                                  {"block", largest.block},
                                  {"pivot", name_in(pivot_rules, largest.pivoting)}}},
                                {"largest_mixed_n", or_null(outlook.limits.mixed)},
                                {"largest_streamed_n", or_null(outlook.limits.streamed)},
                                {"seconds", nullptr},
                                {"tflops", nullptr},
                                {"efficiency", nullptr},
                                {"transfers", nullptr},
                                {"traffic", nullptr}};
    if (!outlook.fallback.empty()) json["fallback"] = outlook.fallback;
    if (outlook.speed) add_speed(json, *outlook.speed);
    return json.dump(2) + '\n';
}

}  // namespace lusolve::cli
