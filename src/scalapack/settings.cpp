#include "scalapack/settings.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "words/choices.hpp"
#include "words/numerals.hpp"

namespace lusolve::scalapack {
namespace {

constexpr auto log_levels = std::to_array<Choice<LogLevel>>({
    {"warning", LogLevel::warning},
    {"info", LogLevel::info},
    {"warn", LogLevel::warning},
    {"verbose", LogLevel::info},
});

struct Variable {
    explicit Variable(const char* variable) : name(variable) {
        if (const char* text = std::getenv(name)) value = text;
    }

    Error refusal(std::string_view expected) const {
        return {Status::invalid_input, fmt::format("{} is '{}', not {}", name, value, expected)};
    }

    template <class Table, class Value>
    Value one_of(const Table& table, Value otherwise) const {
        if (value.empty()) return otherwise;
        if (const auto chosen = value_in(table, value)) return *chosen;
        throw refusal("one of " + names_in(table) + suggestion_in(table, value));
    }

    const char* name;
    std::string_view value;
};

double read_timeout(const Variable& variable) {
    if (variable.value.empty()) return 0;
    if (const auto seconds = real_number_in(variable.value)) return *seconds;
    throw variable.refusal("a number of seconds");
}

std::optional<int> read_gpu(const Variable& variable) {
    if (variable.value.empty()) return std::nullopt;
    const auto ordinal = whole_number_in(variable.value);
    if (ordinal && std::in_range<int>(*ordinal)) return int(*ordinal);
    throw variable.refusal("the number of a CUDA device");
}

double read_memory(const Variable& variable) {
    if (variable.value.empty()) return 0;
    if (const auto bytes = byte_count_in(variable.value)) return *bytes;
    throw variable.refusal("a size such as 512M or 1.5GiB");
}

}  // namespace

Settings read_settings() {
    return {.backend = Variable("LUSOLVE_BACKEND").one_of(backend_kinds, BackendKind::automatic),
            .timeout = read_timeout(Variable("LUSOLVE_TIMEOUT")),
            .log = Variable("LUSOLVE_LOG").one_of(log_levels, LogLevel::warning),
            .share_gpus = Variable("LUSOLVE_SHARE_GPUS").one_of(switches, false),
            .precision = Variable("LUSOLVE_PRECISION").one_of(precisions, Precision::native),
            .products = Variable("LUSOLVE_PRODUCTS").one_of(product_kinds, Products::automatic),
            .gpu = read_gpu(Variable("LUSOLVE_GPU")),
            .memory = read_memory(Variable("LUSOLVE_MEMORY"))};
}

bool is_asked_to_log() {
    return value_in(log_levels, Variable("LUSOLVE_LOG").value) == LogLevel::info;
}

}  // namespace lusolve::scalapack
