#include "commands/serve/lineage.hpp"

#include "commands/serve/journal.hpp"
#include "io/matrix_path.hpp"
#include "io/report.hpp"

namespace lusolve::cli {
namespace {

template <class Value>
const Value* find_file(const std::map<std::string, Value>& known, const Lineage::Path& file) {
    if (known.empty() || file.empty()) return nullptr;
    const auto found = known.find(MatrixPath(file).resolved());
    return found == known.end() ? nullptr : &found->second;
}

std::string replaced(const Lineage::Path& file, const Lineage::Writer& writer) {
    return fmt::format(
        "{}, which an earlier run wrote on {}, has been replaced by another job; "
        "give that request a new id",
        file.string(), writer.title);
}

}  // namespace

void Lineage::note_written(const Path& file, Writer writer) {
    const std::string resolved = MatrixPath(file).resolved();
    failures_.erase(resolved);
    if (writer.mark != 0) writers_[resolved] = std::move(writer);
}

void Lineage::note_failed(const Path& file, std::string title) {
    failures_[MatrixPath(file).resolved()] = {std::move(title), stamp_of(file)};
}

std::string Lineage::marks(const Files& inputs, const Path& output) const {
    std::string members;
    const auto add_writer = [&](const std::string& option, const Path& file) {
        if (const Writer* writer = find_file(writers_, file)) {
            members += fmt::format(R"(,{}:"{:016x}")", json_string(option), writer->mark);
        }
    };
    for (const auto& [option, file] : inputs) {
        if (find_file(failures_, file) != nullptr) {
            members += fmt::format(R"(,{}:"failed")", json_string(option));
        } else {
            add_writer(option, file);
        }
    }
    add_writer("--output", output);
    return members;
}

void Lineage::require_intact(const Files& inputs) const {
    for (const auto& [option, file] : inputs) {
        const Failure* failed = find_file(failures_, file);
        if (std::error_code absent; failed != nullptr && failed->stamp == stamp_of(file) &&
                                    std::filesystem::exists(MatrixPath(file).file, absent)) {
            throw failure(Status::invalid_input,
                          "{}: the job on {} failed to make it, so what has that name is older; "
                          "mend that request",
                          file.string(), failed->title);
        }
        if (const Writer* writer = find_file(writers_, file);
            writer != nullptr && writer->is_overwritten) {
            throw Error(Status::invalid_input, replaced(file, *writer));
        }
    }
}

std::string Lineage::overwritten_result() const {
    for (const auto& [file, writer] : writers_) {
        if (writer.is_overwritten) return replaced(file, writer);
    }
    return "";
}

}  // namespace lusolve::cli
