#include "cli/options.hpp"

#include <algorithm>

#include "cli/values.hpp"
#include "io/atomic_file.hpp"
#include "io/dataset.hpp"
#include "io/file_format.hpp"
#include "io/matrix_path.hpp"
#include "io/text.hpp"
#include "words/spelling.hpp"

namespace lusolve::cli {
namespace {

namespace fs = std::filesystem;

/// Whether writing `a` would change `b`. Sees through links and "..". Neither need exist.
bool overlap(const MatrixPath& a, const MatrixPath& b) {
    if (a.names_dataset() && b.names_dataset() && has_hdf5_name(a.file)) {
        return a.resolved() == b.resolved() || same_dataset(a, b);
    }
    std::error_code absent;
    return fs::equivalent(a.file, b.file, absent) ||
           MatrixPath(a.file).resolved() == MatrixPath(b.file).resolved();
}

bool holds_part_of(const MatrixPath& target, const MatrixPath& other) {
    return overlap(target, other) ||
           std::ranges::any_of(sources_of(other), std::bind_front(overlap, target));
}

}  // namespace

void Option::give(std::string its_text, std::string its_origin, bool is_string) {
    if (is_file() && !is_string) {
        throw failure(Status::invalid_input, "{}: expected the name of a file in quotes, not {}",
                      its_origin, its_text);
    }
    text = std::move(its_text);
    origin = std::move(its_origin);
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
        std::erase_if(open, [&](const Option* option) { return has(option->spared_by); });
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
        if (i == open.size()) {
            for (; i < operands_.size(); ++i) keep_safe(operands_[i], operands_[i]);
            throw failure(Status::invalid_input, "{} is one file too many; see 'lusolve --help'",
                          excerpt(operands_[open.size()]));
        }
        open[i]->text = operands_[i];
        open[i]->origin = open[i]->key();
    }
}

void Options::keep_safe(std::string_view key, std::string_view text) {
    files_.push_back({excerpt(key), &strays_.emplace_back(text), false});
}

std::map<std::string, Options::Path> Options::inputs() const {
    std::map<std::string, Path> given;
    for (const File& file : files_) {
        if (!file.is_output && !file.path->empty()) given[file.option] = *file.path;
    }
    return given;
}

void Options::drop_moot_texts() {
    for (Option& option : all_) {
        if (option.is_from_a_config && option.is_moot && option.is_moot()) option.text.reset();
    }
}

Option* Options::find(std::string_view key) {
    const auto found = std::ranges::find(all_, dashed(key), &Option::key);
    return found == all_.end() ? nullptr : &*found;
}

bool Options::has(std::string_view key) {
    const Option* const option = find(key);
    return option != nullptr && option->text;
}

bool Options::is_input(const Option& option) const {
    return std::ranges::any_of(
        files_, [&](const File& file) { return file.option == option.name() && !file.is_output; });
}

void Options::inherit(const Options& outer) {
    outer_files_ = outer.files_;
    for (Option& option : all_) {
        const auto given = std::ranges::find(outer.all_, option.names, &Option::names);
        if (option.text || option.is_file()) continue;
        if (given == outer.all_.end() || given->is_from_a_config) continue;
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
    std::vector<File> others = files_;
    others.insert(others.end(), outer_files_.begin(), outer_files_.end());
    for (const File& other : others) {
        if (other.path == &output || other.path->empty()) continue;
        if (holds_part_of(target, MatrixPath(*other.path))) {
            throw failure(Status::invalid_input,
                          "{}: writing it would overwrite the {} file, {}; choose another name",
                          output.string(), other.option, other.path->string());
        }
    }
    const bool is_matrix = std::ranges::any_of(
        files_, [&](const File& file) { return file.path == &output && file.is_matrix_output; });
    if (!is_matrix) refuse_matrix_name(output);
    AtomicFile::check_writable(target.file);
    for (const std::string_view stream : {"stdin", "stdout", "stderr"}) {
        if (overlap(target, MatrixPath(Path("/dev") / stream))) {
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
