#include "io/dataset_output.hpp"

#include <cerrno>
#include <chrono>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <sys/file.h>

#include "io/dataset.hpp"

namespace lusolve {
namespace {

/// The file that a dataset is to join, unless that is absent or empty.
std::optional<InputFile> open_older(const std::filesystem::path& file) {
    std::error_code absent;
    if (std::filesystem::file_size(file, absent) == 0 || absent) return std::nullopt;
    InputFile older(file);
    older.keep_writers_out();
    return older;
}

/// Makes runs that commit to one folder take turns, where its file system has locks. The lock
/// only closes the instant between a look at the file and the rename, so it is not worth a hang.
Descriptor lock_folder(const std::filesystem::path& folder, const std::function<void()>& pulse) {
    using namespace std::chrono_literals;
    Descriptor lock(::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC));
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           std::chrono::steady_clock::now() < deadline) {
        pulse();
        std::this_thread::sleep_for(5ms);
    }
    return lock;
}

}  // namespace

DatasetOutput::DatasetOutput(MatrixPath path, const MatrixHeader& matrix,
                             std::function<void()> pulse)
    : path_(std::move(path)), matrix_(matrix), pulse_(std::move(pulse)), draft_(new_draft()) {}

void DatasetOutput::commit() {
    constexpr int max_drafts = 20;
    const Descriptor turn = lock_folder(file().hidden_path().parent_path(), pulse_);
    for (int drafts = 1; !is_current(); ++drafts) {
        if (drafts == max_drafts) {
            throw failure(Status::resource,
                          "{}: cannot write: other programs keep changing the file; give this run "
                          "a file of its own",
                          path_.text());
        }
        Draft next = new_draft();
        const Index bytes = matrix_.rows * matrix_.cols * NpyDtype::of(matrix_.type).size;
        copy_bytes(InputFile(file().hidden_path()), {draft_.offset, draft_.offset + bytes},
                   *next.file);
        next.file->finish();
        draft_ = std::move(next);
    }
    file().commit();
    draft_.older.reset();
}

void DatasetOutput::check_writable(const MatrixPath& path) {
    AtomicFile::check_writable(path.file);
    const auto older = open_older(path.file);
    check_dataset_place(path);
}

DatasetOutput::Draft DatasetOutput::new_draft() const {
    Draft draft{.file = std::make_unique<AtomicFile>(path_.file)};
    draft.older = open_older(path_.file);
    if (draft.older) copy_bytes(*draft.older, {0, draft.older->size()}, *draft.file);
    draft.offset = place_dataset(path_, draft.file->hidden_path(), matrix_);
    draft.file->seek(draft.offset);
    return draft;
}

bool DatasetOutput::is_current() const {
    const std::optional<InputFile> now = open_older(path_.file);
    return now && draft_.older ? now->stamp() == draft_.older->stamp() : !now && !draft_.older;
}

void DatasetOutput::copy_bytes(const InputFile& from, Range bytes, AtomicFile& to) const {
    std::vector<std::byte> buffer;
    for_each_piece(bytes, 4 * MiB, [&](Range piece) {
        buffer.resize(piece.size());
        from.read(piece.begin, buffer);
        to.write(buffer);
        pulse_();
    });
}

}  // namespace lusolve
