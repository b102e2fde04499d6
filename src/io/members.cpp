#include "io/members.hpp"

#include <algorithm>
#include <vector>

#include <fmt/ranges.h>

#include "io/text.hpp"

namespace lusolve {

std::string list_members(std::span<const Member> members) {
    constexpr std::size_t max_listed = 12;
    if (members.empty()) return "the file has no arrays";
    std::vector<std::string> entries;
    for (const auto& [name, shape, kind] : members.first(std::min(members.size(), max_listed))) {
        entries.push_back(
            printable(fmt::format("{} ({})", name, kind.empty() ? text_of_shape(shape) : kind)));
    }
    if (members.size() > max_listed) {
        entries.push_back(fmt::format("and {} more", members.size() - max_listed));
    }
    return fmt::format("the file has {}", fmt::join(entries, ", "));
}

std::optional<std::size_t> only_matrix(std::span<const Member> members) {
    std::vector<std::size_t> matrices;
    std::vector<std::size_t> numbers;
    for (std::size_t k = 0; k < members.size(); ++k) {
        if (!members[k].kind.empty() || members[k].shape.empty()) continue;
        (count_entries(members[k].shape) == 1 ? numbers : matrices).push_back(k);
    }
    if (matrices.empty()) matrices = numbers;
    return matrices.size() == 1 ? std::optional(matrices.front()) : std::nullopt;
}

std::size_t choose_member(const InputFile& file, std::span<const Member> members,
                          std::string_view name) {
    if (name.empty()) {
        if (const auto only = only_matrix(members)) return *only;
        throw file.error("name the array to read, as in {}:NAME; {}", file.name(),
                         list_members(members));
    }
    const auto count = std::ranges::count(members, name, &Member::name);
    if (count == 1) return std::ranges::find(members, name, &Member::name) - members.begin();
    throw file.error("{}; {}", count == 0 ? "no such array" : "several arrays have this name",
                     list_members(members));
}

}  // namespace lusolve
