#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lusolve/context.hpp"
#include "words/spelling.hpp"

/// Tables of (name, value) pairs to choose from. The first name of a value is the one that lusolve
/// prints; later ones are synonyms.
namespace lusolve {

template <class Value>
using Choice = std::pair<std::string_view, Value>;

/// In any case, and with underscores for dashes.
template <class Table>
auto value_in(const Table& table, std::string_view text) {
    const auto found = std::ranges::find_if(
        table, [&](const auto& entry) { return are_alike(entry.first, text); });
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

template <class Table, class Value>
std::string_view name_in(const Table& table, Value value) {
    return std::ranges::find(table, value, [](const auto& entry) { return entry.second; })->first;
}

/// "a, b, c", without the synonyms.
template <class Table>
std::string names_in(const Table& table) {
    std::string names;
    for (const auto& [name, value] : table) {
        if (name == name_in(table, value)) names.append(names.empty() ? "" : ", ").append(name);
    }
    return names;
}

/// `did_you_mean`, among all the names.
template <class Table>
std::string suggestion_in(const Table& table, std::string_view text) {
    std::vector<std::string> names(table.size());
    std::ranges::transform(table, names.begin(), [](const auto& entry) { return entry.first; });
    return did_you_mean(text, names);
}

inline constexpr auto switches = std::to_array<Choice<bool>>({{"true", true},
                                                              {"false", false},
                                                              {"yes", true},
                                                              {"no", false},
                                                              {"on", true},
                                                              {"off", false},
                                                              {"1", true},
                                                              {"0", false}});

inline constexpr auto backend_kinds = std::to_array<Choice<BackendKind>>({
    {"auto", BackendKind::automatic},
    {"cuda", BackendKind::cuda},
    {"cpu", BackendKind::cpu},
    {"automatic", BackendKind::automatic},
    {"gpu", BackendKind::cuda},
    {"host", BackendKind::cpu},
});

inline constexpr auto precisions = std::to_array<Choice<Precision>>({
    {"native", Precision::native},
    {"mixed", Precision::mixed},
    {"full", Precision::native},
    {"working", Precision::native},
});

inline constexpr auto product_kinds = std::to_array<Choice<Products>>({
    {"auto", Products::automatic},
    {"native", Products::native},
    {"emulated", Products::emulated},
    {"automatic", Products::automatic},
    {"blas", Products::native},
});

inline constexpr auto pivot_rules = std::to_array<Choice<Pivoting>>({
    {"partial", Pivoting::partial},
    {"tournament", Pivoting::tournament},
    {"none", Pivoting::none},
    {"gepp", Pivoting::partial},
    {"calu", Pivoting::tournament},
    {"nopiv", Pivoting::none},
    {"no", Pivoting::none},
    {"off", Pivoting::none},
});

/// The digits are those of SciPy's `lu_solve`.
inline constexpr auto operators = std::to_array<Choice<Op>>({
    {"n", Op::none},
    {"t", Op::transpose},
    {"c", Op::adjoint},
    {"none", Op::none},
    {"no-transpose", Op::none},
    {"notrans", Op::none},
    {"0", Op::none},
    {"transpose", Op::transpose},
    {"trans", Op::transpose},
    {"1", Op::transpose},
    {"h", Op::adjoint},
    {"adjoint", Op::adjoint},
    {"hermitian", Op::adjoint},
    {"conjugate-transpose", Op::adjoint},
    {"conjtrans", Op::adjoint},
    {"2", Op::adjoint},
});

}  // namespace lusolve
