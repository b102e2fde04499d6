#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "grid/error.hpp"
#include "grid/index.hpp"
#include "grid/volume.hpp"

namespace lusolve {

/// What a run did. Whatever it did not get to is empty, and null in JSON.
/// docs/command-line.md gives the meanings.
struct Report {
    struct Seconds {
        double read = 0;
        double lock = 0;
        double factor = 0;
        double condition = 0;
        double solve = 0;
        double check = 0;
        double write = 0;
        double total = 0;
    };

    Status status = Status::ok;
    bool ill_conditioned = false;  ///< And allowed to be. It shows only while `status` is ok.
    std::string message;
    std::optional<Index> n;
    std::optional<Index> nrhs;
    std::optional<std::string> type;
    std::optional<std::string> backend;
    std::optional<std::string> transport;
    std::optional<int> ranks;
    std::optional<std::string> grid;
    std::optional<Index> block;
    std::string pivot = "partial";
    std::vector<std::string> fitted;  ///< The options that were chosen to fit the memory.
    std::string precision = "native";
    Op trans = Op::none;
    bool equilibrate = false;
    std::optional<Index> info;
    std::optional<bool> scaled;
    std::optional<bool> shuffled;
    std::optional<bool> streamed;
    std::optional<int> digits;
    std::optional<double> forward_error;
    std::optional<double> backward_error;
    std::optional<double> residual;
    std::optional<double> rcond;
    bool rcond_is_rough = false;
    std::optional<double> pivot_growth;
    std::optional<int> iterations;
    std::optional<std::string> fallback;
    std::optional<LogDeterminant> log_determinant;
    std::optional<std::vector<ErrorBounds>> error_bounds;
    Seconds seconds;
    std::optional<double> tflops;
    std::optional<double> emulated_share;
    std::vector<Volume> factor_traffic;  ///< By rank.
    std::vector<Volume> solve_traffic;
    std::vector<std::pair<std::string, std::string>> versions;

    void fail(const Error& error) {
        status = error.status();
        message = error.what();
    }
};

/// Which request of `lusolve serve` a report answers.
struct RequestLabel {
    std::string id = "null";  ///< As JSON.
    std::optional<std::string> op;
    Index line = 0;
};

/// Always valid JSON: a number that is not finite becomes null, and bytes that are not UTF-8
/// become U+FFFD.
std::string to_json(const Report& report);

/// The same on one line, without its end, and with the label's keys first.
std::string to_json_line(const RequestLabel& label, const Report& report);

/// Any bytes as a JSON string, with its quotes.
std::string json_string(std::string_view text);

}  // namespace lusolve
