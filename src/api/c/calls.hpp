#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "grid/error.hpp"
#include "grid/scalar.hpp"
#include "lusolve/lusolve.h"
#include "lusolve/lusolve.hpp"

/// How a C function checks its arguments, and turns exceptions into a status and a message.
namespace lusolve::c {

/// What all handles of one context share.
struct Ranks {
    std::atomic<int> stop = 0;
    std::optional<Context> context;  ///< Until it is destroyed.
};

/// A bad argument that only this rank knows of so far.
class Refusal : public Error {
public:
    explicit Refusal(const std::string& reason) : Error(Status::invalid_input, reason) {}
};

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
    throw Refusal(fmt::format(format, std::forward<Values>(values)...));
}

/// What an argument points to. Refuses null.
template <class Target>
Target& given(Target* pointer, std::string_view name) {
    if (pointer == nullptr) refuse("{} is null", name);
    return *pointer;
}

/// Where a new handle goes. It is null unless the call succeeds.
template <class Handle>
Handle*& cleared(Handle** result) {
    return given(result, "the address for the new handle") = nullptr;
}

/// A C constant as the C++ enumerator of the same value, which must be among the `valid` ones.
/// `names` lists their constants.
template <class Enum>
Enum one_of(std::int64_t value, std::initializer_list<Enum> valid, std::string_view name,
            std::string_view names) {
    for (const Enum choice : valid) {
        if (static_cast<int>(choice) == value) return choice;
    }
    refuse("{} is {}, but it must be {}", name, value, names);
}

/// These two take their letters in either case.
Op op_from(lusolve_op op);
ScalarType type_from(lusolve_type type);

/// Refuses null.
std::string path_from(const char* path);

/// Refuses options that a later version would understand, or that were never initialized.
void require_unused(std::span<const std::int64_t> reserved);

/// Notes the message of the exception that is being handled, and returns its status.
lusolve_status current_failure() noexcept;

/// Makes a call in place of the one that the other ranks are in, which so fails on all.
void share_refusal(Ranks& ranks, const Refusal& refusal);

/// The same, while they create a context.
void share_refusal(MPI_Comm comm, const Refusal& refusal);

template <class Body>
lusolve_status local(const Body& body) noexcept try {
    body();
    return LUSOLVE_OK;
} catch (...) {
    return current_failure();
}

/// `body` must refuse before its first collective step, or not at all.
template <class Body>
lusolve_status collective(Ranks* ranks, const Body& body) noexcept {
    return local([&] {
        try {
            body();
        } catch (const Refusal& refusal) {
            if (ranks != nullptr) share_refusal(*ranks, refusal);
            throw;
        }
    });
}

}  // namespace lusolve::c
