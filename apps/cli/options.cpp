#include "cli/options.hpp"

#include <algorithm>

#include "cli/values.hpp"
#include "io/atomic_file.hpp"
#include "io/matrix_path.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

namespace fs = std::filesystem;

/// Sees through links and "..". The files need not exist.
bool same_file(const fs::path& a, const fs::path& b) {
    std::error_code ignored;  // a path that cannot be resolved fails where it is used
    const auto resolve = [&](const fs::path& path) {
        return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    };
    return fs::equivalent(a, b, ignored) || (!resolve(a).empty() && resolve(a) == resolve(b));
}

}  // namespace

Error unknown_key(std::string_view key, std::string_view place) {
    return failure(Status::invalid_input,
                   "{}: unknown key {}; a key is an option's long name without the dashes, and "
                   "stands at the top level",
                   place, excerpt(key));
}

void Options::flag(std::string names, bool& target, std::string help) {
    value(std::move(names), "", target, read_switch, std::move(help));
}

void Options::input(std::string names, Path& target, std::string help) {
    value(std::move(names), "FILE", target, read_path, std::move(help));
    files_.push_back({all_.back().name(), &target, false});
}

void Options::output(std::string names, Path& target, std::string help) {
    input(std::move(names), target, std::move(help));
    files_.back().is_output = true;
}

void Options::matrix_output(std::string names, Path& target, std::string help) {
    output(std::move(names), target, std::move(help));
    files_.back().is_matrix_output = true;
}

void Options::as_operand(std::string name, std::string spared_by) {
    all_.back().operand = std::move(name);
    all_.back().spared_by = std::move(spared_by);
}

void Options::place_operands() {
    std::vector<Option*> open;
    for (Option& option : all_) {
        if (!option.operand.empty() && option.origin != option.name()) open.push_back(&option);
    }
    if (operands_.size() < open.size()) {
        std::erase_if(open, [&](const Option* option) {
            return !option->spared_by.empty() && with_key(option->spared_by, "").text;
        });
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
        if (i == open.size()) {
            throw failure(Status::invalid_input, "{} is one file too many; see 'lusolve --help'",
                          excerpt(operands_[i]));
        }
        open[i]->text = operands_[i];
        open[i]->origin = open[i]->key();
    }
}

Option& Options::with_key(std::string_view key, std::string_view place) {
    const auto found = std::ranges::find(all_, key, &Option::key);
    if (found != all_.end()) return *found;
    throw unknown_key(key, place);
}

void Options::inherit(const Options& outer) {
    outer_files_ = outer.files_;
    for (Option& option : all_) {
        const auto given = std::ranges::find(outer.all_, option.names, &Option::names);
        if (option.text || given == outer.all_.end()) continue;
        if (std::ranges::count(files_, option.name(), &File::option) > 0) continue;
        option.text = given->text;
        option.origin = given->origin;
    }
}

Signature Options::sign(Signature signature) const {
    for (const Option& option : all_) signature.with(option.name(), option.text.value_or("unset"));
    return signature;
}

void Options::check_output(const Path& output) const {
    if (output.empty()) return;
    const MatrixPath target(output);
    const auto takes_dataset = [&](const File& file) {
        return file.path == &output && file.is_matrix_output;
    };
    if (target.names_dataset() && std::ranges::none_of(files_, takes_dataset)) {
        throw failure(Status::invalid_input,
                      "{}: only a solution or an inverse can be a dataset; name a file of its own",
                      output.string());
    }
    std::vector<File> others = files_;
    others.insert(others.end(), outer_files_.begin(), outer_files_.end());
    for (const File& other : others) {
        if (other.path == &output || other.path->empty()) continue;
        const MatrixPath taken(*other.path);
        if (same_file(target.file, taken.file) && !target.is_apart_from(taken)) {
            throw failure(Status::invalid_input,
                          "{}: writing it would overwrite the {} file, {}; choose another name",
                          output.string(), other.option, other.path->string());
        }
    }
    AtomicFile::check_writable(target.file);
    for (const std::string_view stream : {"stdin", "stdout", "stderr"}) {
        if (same_file(target.file, Path("/dev") / stream)) {
            throw failure(Status::invalid_input,
                          "{}: writing it would replace the file that {} {}; choose another name",
                          output.string(), stream, stream == "stdin" ? "comes from" : "goes to");
        }
    }
}

void Options::check_outputs() const {
    for (const File& file : files_) {
        if (file.is_output) check_output(*file.path);
    }
}

std::vector<std::string_view> Options::split(std::string_view text) {
    std::vector<std::string_view> items;
    for (std::size_t comma = text.find(','); comma != std::string_view::npos;
         comma = text.find(',')) {
        items.push_back(text.substr(0, comma));
        text.remove_prefix(comma + 1);
    }
    items.push_back(text);
    return items;
}

}  // namespace lusolve::cli
