#include "comm/signature.hpp"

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
    const auto mine = split(text_);
    const auto theirs = split(other.text_);
    for (std::size_t i = 2; name() == other.name() && i < mine.size() && i < theirs.size();
         i += 2) {
        if (mine[i - 1] == theirs[i - 1] && mine[i] != theirs[i]) {
            return fmt::format("ranks disagree in {}: {} is '{}' on {} but '{}' on {}", name(),
                               mine[i - 1], mine[i], my_rank, theirs[i], other_rank);
        }
    }
    return fmt::format("ranks are in different calls: {} on {} but {} on {}", name(), my_rank,
                       other.name(), other_rank);
}

}  // namespace lusolve
