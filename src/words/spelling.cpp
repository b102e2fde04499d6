#include "words/spelling.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

namespace lusolve {
namespace {

/// No longer text is a misspelt word, and edits are counted in quadratic time.
constexpr std::size_t longest_word = 64;

/// ASCII letters only, whatever the locale.
std::string folded(std::string_view word) {
    std::string plain = dashed(word);
    for (char& c : plain) {
        if ('A' <= c && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return plain;
}

std::string stem_of(std::string_view word) {
    return folded(word.substr(std::min(word.find_first_not_of('-'), word.size())));
}

/// Letters to add, drop, replace or swap with a neighbour (the optimal string alignment distance).
std::size_t edits_between(std::string_view a, std::string_view b) {
    std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                                    edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
            }
        }
    }
    return edits.back().back();
}

bool abbreviates(std::string_view part, std::string_view whole) {
    return part.size() >= 3 && whole.find(part) != std::string_view::npos;
}

}  // namespace

std::string dashed(std::string_view word) {
    std::string plain(word);
    std::ranges::replace(plain, '_', '-');
    return plain;
}

bool are_alike(std::string_view a, std::string_view b) {
    return folded(a) == folded(b);
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& known) {
    if (word.size() > longest_word) return "";
    const std::string given = stem_of(word);
    std::optional<std::string> best;
    std::size_t fewest = 0;
    for (const std::string& candidate : known) {
        const std::string meant = stem_of(candidate);
        const std::size_t edits = edits_between(given, meant);
        const bool is_near = 3 * edits <= std::max(given.size(), meant.size()) ||
                             abbreviates(given, meant) || abbreviates(meant, given);
        if (!is_near || (best && edits >= fewest)) continue;
        best = candidate;
        fewest = edits;
    }
    return best ? fmt::format("; did you mean '{}'?", *best) : "";
}

}  // namespace lusolve
