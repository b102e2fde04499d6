#include "comm/cards.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

namespace lusolve {

bool has_code_for(std::string_view architectures, int capability) {
    return std::ranges::any_of(std::views::split(architectures, ' '), [&](const auto& entry) {
        int built = 0;
        const auto [rest, error] =
            std::from_chars(entry.data(), entry.data() + entry.size(), built);
        if (error != std::errc{}) return true;  // "all" and the like
        const std::string_view suffix(rest, entry.data() + entry.size());
        if (suffix.starts_with('a')) return built == capability;
        const bool keeps_to_its_generation = suffix.starts_with('f') || suffix.ends_with("-real");
        return built <= capability && (built / 10 == capability / 10 || !keeps_to_its_generation);
    });
}

PeakFlops peak_flops(int capability, int multiprocessors, int kilohertz, int singles_per_double) {
    const double units = capability == 80 ? 64 : 128;
    const double in_single = 2 * units * multiprocessors * kilohertz * 1e3;
    return {in_single, in_single / std::max(singles_per_double, 1)};
}

}  // namespace lusolve
