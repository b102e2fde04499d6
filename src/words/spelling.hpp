#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lusolve {

/// With a dash for each underscore.
std::string dashed(std::string_view word);

/// Whether two words differ only in case, and in dashes for underscores.
bool are_alike(std::string_view a, std::string_view b);

/// "; did you mean 'block'?" to end a message with: the known word that takes the fewest edits.
/// Nothing if even that one has little in common with `word`. Case and leading dashes do not count.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

}  // namespace lusolve
