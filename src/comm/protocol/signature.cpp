#include "comm/protocol/signature.hpp"

#include <algorithm>
#include <sstream>
#include <vector>

namespace lusolve {

Signature& Signature::with(std::string_view matrix, const Layout& layout) {
    const auto& [rows, cols] = layout;
    return with(fmt::format("the shape of {}", matrix), fmt::format("{}x{}", rows.size, cols.size))
        .with(fmt::format("the blocks of {}", matrix), fmt::format("{}x{}", rows.block, cols.block))
        .with(fmt::format("the source process of {}", matrix),
              fmt::format("({}, {})", rows.source, cols.source));
}

std::string Signature::difference(std::string_view my_rank, const Signature& other,
                                  std::string_view other_rank) const {
    const auto split = [](const std::string& text) {
        std::vector<std::string> fields;
        std::istringstream in(text + separator);
        for (std::string field; std::getline(in, field, separator);) fields.push_back(field);
        return fields;
    };
    if (name() != other.name()) {
        return fmt::format("ranks are in different calls: {} on {} but {} on {}", name(), my_rank,
                           other.name(), other_rank);
    }
    const auto mine = split(text_);
    const auto theirs = split(other.text_);
    const auto first =
        static_cast<std::size_t>(std::ranges::mismatch(mine, theirs).in1 - mine.begin());
    if (first % 2 == 0 && first < std::min(mine.size(), theirs.size())) {
        return fmt::format("ranks disagree in {}: {} is '{}' on {} but '{}' on {}", name(),
                           mine[first - 1], mine[first], my_rank, theirs[first], other_rank);
    }
    const auto argument = [&](const std::vector<std::string>& fields) {
        return first < fields.size() ? fields[first] : "nothing";
    };
    return fmt::format("ranks disagree in {}: {} gives {} where {} gives {}", name(), my_rank,
                       argument(mine), other_rank, argument(theirs));
}

}  // namespace lusolve
