#include "cli/options.hpp"

#include "cli/values.hpp"
#include "io/atomic_file.hpp"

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

Signature Options::sign(Signature signature) const {
    for (const Option& option : all_) signature.with(option.name(), option.text.value_or("unset"));
    return signature;
}

void Options::check_output(const Path& output) const {
    if (output.empty()) return;
    for (const File& other : files_) {
        if (other.path == &output || other.path->empty()) continue;
        if (same_file(output, *other.path)) {
            throw failure(Status::invalid_input,
                          "{}: writing it would overwrite the {} file, {}; choose another name",
                          output.string(), other.option, other.path->string());
        }
    }
    AtomicFile::check_writable(output);
    for (const char* stream : {"stdout", "stderr"}) {
        if (same_file(output, Path("/dev") / stream)) {
            throw failure(
                Status::invalid_input,
                "{}: writing it would replace the file that {} goes to; choose another name",
                output.string(), stream);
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
