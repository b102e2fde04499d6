#include "commands/serve/lineage.hpp"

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

}  // namespace

void Lineage::note_written(const Path& file, std::size_t mark, std::unique_ptr<Debt> debt) {
    const std::string resolved = MatrixPath(file).resolved();
    failures_.erase(resolved);
    if (mark != 0) writers_[resolved] = {mark, std::move(debt)};
}

void Lineage::note_failed(const Path& file, std::string title) {
    const std::string resolved = MatrixPath(file).resolved();
    writers_.erase(resolved);
    failures_[resolved] = {std::move(title), stamp_of(file)};
}

bool Lineage::knows(const Path& file) const {
    return find_file(writers_, file) != nullptr || find_file(failures_, file) != nullptr;
}

const Lineage::Debt* Lineage::debt_of(const Path& file) const {
    const Writer* writer = find_file(writers_, file);
    return writer == nullptr ? nullptr : writer->debt.get();
}

std::string Lineage::marks(const Files& inputs) const {
    std::string members;
    for (const auto& [option, file] : inputs) {
        if (find_file(failures_, file) != nullptr) {
            members += fmt::format(R"(,{}:"failed")", json_string(option));
        } else if (const Writer* writer = find_file(writers_, file)) {
            members += fmt::format(R"(,{}:"{:016x}")", json_string(option), writer->mark);
        }
    }
    return members;
}

void Lineage::require_made(const Files& inputs) const {
    for (const auto& [option, file] : inputs) {
        const Failure* failed = find_file(failures_, file);
        if (failed == nullptr || failed->stamp != stamp_of(file) || time_of(file) == 0) continue;
        throw failure(Status::invalid_input,
                      "{}: the job on {} failed to make it, so what has that name is older; "
                      "mend that request",
                      file.string(), failed->title);
    }
}

}  // namespace lusolve::cli
