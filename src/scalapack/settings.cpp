#include "scalapack/settings.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include <fmt/format.h>

namespace lusolve::scalapack {
namespace {

struct Variable {
    explicit Variable(const char* variable) : name(variable) {
        if (const char* text = std::getenv(name)) value = text;
    }

    Error refusal(std::string_view expected) const {
        return {Status::invalid_input, fmt::format("{} is '{}', not {}", name, value, expected)};
    }

    const char* name;
    std::string_view value;
};

BackendKind read_backend(const Variable& variable) {
    if (variable.value.empty() || variable.value == "auto") return BackendKind::automatic;
    if (variable.value == "cuda") return BackendKind::cuda;
    if (variable.value == "cpu") return BackendKind::cpu;
    throw variable.refusal("auto, cuda or cpu");
}

Products read_products(const Variable& variable) {
    if (variable.value.empty() || variable.value == "auto") return Products::automatic;
    if (variable.value == "native") return Products::native;
    if (variable.value == "emulated") return Products::emulated;
    throw variable.refusal("auto, native or emulated");
}

/// Nothing if it is not set.
template <class Number>
std::optional<Number> read_number(const Variable& variable, std::string_view expected) {
    if (variable.value.empty()) return std::nullopt;
    Number number = 0;
    const char* const end = variable.value.data() + variable.value.size();
    const auto [stop, error] = std::from_chars(
        variable.value.data(), variable.value.data() + variable.value.size(), number);
    if (error == std::errc{} && stop == end && std::isfinite(number) && number >= 0) return number;
    throw variable.refusal(expected);
}

bool read_switch(const Variable& variable, std::string_view off, std::string_view on) {
    if (variable.value.empty() || variable.value == off) return false;
    if (variable.value == on) return true;
    throw variable.refusal(fmt::format("{} or {}", off, on));
}

}  // namespace

Settings read_settings() {
    return {.backend = read_backend(Variable("LUSOLVE_BACKEND")),
            .timeout =
                read_number<double>(Variable("LUSOLVE_TIMEOUT"), "a number of seconds").value_or(0),
            .logs_calls = read_switch(Variable("LUSOLVE_LOG"), "warning", "info"),
            .share_gpus = read_switch(Variable("LUSOLVE_SHARE_GPUS"), "0", "1"),
            .mixed = read_switch(Variable("LUSOLVE_PRECISION"), "native", "mixed"),
            .products = read_products(Variable("LUSOLVE_PRODUCTS")),
            .gpu = read_number<int>(Variable("LUSOLVE_GPU"), "the number of a CUDA device")};
}

}  // namespace lusolve::scalapack
