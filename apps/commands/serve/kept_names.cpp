#include "commands/serve/kept_names.hpp"

#include <cctype>

#include "io/matrix_path.hpp"

namespace lusolve::cli {
namespace {

bool is_in_a_word(std::string_view text, std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

bool has_word(std::string_view text, std::string_view word) {
    for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        if (!is_in_a_word(text, at - 1) && !is_in_a_word(text, at + word.size())) return true;
    }
    return false;
}

}  // namespace

void KeptNames::keep(Named named) {
    const std::string name = named.request.name;
    const std::string file = MatrixPath(name).resolved();
    by_name_.emplace(name, Entry{std::move(named), file});
    by_file_.emplace(file, name);
}

void KeptNames::free(const std::string& name) {
    if (const auto freed = by_name_.extract(name)) by_file_.erase({freed.mapped().file, name});
}

Named* KeptNames::find(const std::string& name) {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &found->second.named;
}

std::string KeptNames::hiding(const std::filesystem::path& file) const {
    if (by_name_.contains(file.native())) return file;  // even a link that has moved since
    const std::string resolved = MatrixPath(file).resolved();
    const auto found = by_file_.lower_bound({resolved, ""});
    return found != by_file_.end() && found->first == resolved ? found->second : "";
}

std::vector<std::string> KeptNames::meant_by(const Request& request) const {
    const bool lacks_its_name = request.is("factor") && request.name.empty();
    std::vector<std::string> names;
    if (!request.mistake) {  // then the key may be misspelt
        for (const auto& [key, text] : request.options) {
            if (lacks_its_name && key != "factors" && by_name_.contains(text)) {
                names.push_back(text);
            }
        }
    } else if (lacks_its_name && !(has_word(request.text, "name") && request.text.ends_with('}'))) {
        for (const auto& [name, entry] : by_name_) names.push_back(name);  // it may break off
    } else if (has_word(request.text, "name")) {
        names = standing_in(request.text);
        for (const std::string& word : request.words()) {
            if (by_name_.contains(word)) names.push_back(word);
        }
    }
    return names;
}

/// The names that have no letter or digit next to them in `text`.
std::vector<std::string> KeptNames::standing_in(std::string_view text) const {
    std::vector<std::string> names;
    for (std::size_t begin = 0; begin < text.size(); ++begin) {
        if (is_in_a_word(text, begin - 1)) continue;
        for (std::size_t end = begin + 1; end <= text.size(); ++end) {
            const std::string_view piece = text.substr(begin, end - begin);
            const auto next = by_name_.lower_bound(piece);
            if (next == by_name_.end() || !next->first.starts_with(piece)) break;
            if (next->first == piece && !is_in_a_word(text, end)) names.push_back(next->first);
        }
    }
    return names;
}

}  // namespace lusolve::cli
