#include "cli/versions.hpp"

#include <algorithm>
#include <array>

#include <mpi.h>

#include "comm/backend.hpp"
#include "device/host/host_device.hpp"

namespace lusolve::cli {
namespace {

std::string mpi_version() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    std::string whole = text.data();
    std::ranges::replace(whole, '\t', ' ');
    whole.erase(
        std::ranges::unique(whole, [](char a, char b) { return a == ' ' && b == ' '; }).begin(),
        whole.end());
    return whole.substr(0, whole.find_first_of(",\n"));
}

}  // namespace

std::string_view own_version() {
    return LUSOLVE_VERSION;
}

std::vector<std::pair<std::string, std::string>> versions() {
    std::vector<std::pair<std::string, std::string>> all{
        {"lusolve", std::string(own_version())}, {"mpi", mpi_version()}, {"blas", blas_version()}};
    for (auto& library : cuda_versions()) all.push_back(std::move(library));
    return all;
}

}  // namespace lusolve::cli
