#include "commands/serve/journal.hpp"

#include <cerrno>
#include <fstream>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "comm/protocol/pacing.hpp"
#include "commands/serve/job_list.hpp"
#include "io/matrix_path.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view journal_header = R"({"lusolve_journal":1})";

/// The ranks of a run whose launcher was killed live on for a moment.
constexpr double seconds_to_await_lock = 3;

std::size_t hash_of(const std::string& job) {
    return std::hash<std::string>()(job);
}

/// So that the file's name outlasts a crash of the host. Some file systems cannot, or need not.
void sync_folder_of(const fs::path& file) {
    std::error_code unknown;
    const fs::path folder = fs::canonical(file, unknown).parent_path();
    const Descriptor descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (descriptor.is_open()) ::fsync(descriptor.get());
}

/// A bare entry has no stamp of an older dataset, so its job runs again.
bool was_finished(const JournalEntry& entry) {
    if (entry.output.empty()) return true;
    if (entry.is_bare && MatrixPath(entry.output).names_dataset()) return false;
    const std::string stamp = stamp_of(entry.output);
    return !stamp.empty() && stamp != entry.older;
}

}  // namespace

Journal::Journal(const fs::path& path, FileStates& files)
    : path_(path),
      files_(files),
      descriptor_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (!descriptor_.is_open()) {
        throw failure(Status::invalid_input, "{}: cannot open: {}", path.string(),
                      describe_errno(errno));
    }
    lock();
    read_entries();
    if (!in_doubt_) withdraw();
    if (size_ > 0) return;
    append(journal_header);
    proposal_.output = path;
    confirm();
}

/// A file system without locks is used without them.
void Journal::lock() {
    Pacer pacer;
    for (const Stopwatch waited; ::flock(descriptor_.get(), LOCK_EX | LOCK_NB) != 0;
         pacer.pause()) {
        if (errno != EWOULDBLOCK) return;
        if (waited.seconds() < seconds_to_await_lock) continue;
        throw failure(Status::invalid_input, "{}: another run is using this journal",
                      path_.string());
    }
}

void Journal::read_entries() {
    std::ifstream file(path_, std::ios::binary);
    std::string line(byte_order_mark.size() + journal_header.size(), '\0');
    line.resize(file.read(line.data(), std::ssize(line)).gcount());
    const std::size_t start = line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    if (!journal_header.starts_with(line.substr(start, journal_header.size()))) {
        throw failure(Status::invalid_input,
                      "{}: is not a journal of this version of lusolve; choose another name",
                      path_.string());
    }
    size_ = static_cast<Index>(start + journal_header.size());
    file.clear();
    file.seekg(size_);
    std::map<std::size_t, Range*> by_mark;
    for (Index number = 1; std::getline(file, line); ++number) {
        const Range place{size_, size_ + std::ssize(line)};
        const bool is_confirmed = !file.eof();
        auto entry = JournalEntry::from(line);
        if (!is_confirmed && !(entry && was_finished(*entry))) break;
        if (!entry && !trim(line).empty()) {
            throw failure(Status::invalid_input,
                          "{}:{}: the entry is damaged; delete the line to run its job again",
                          path_.string(), number);
        }
        size_ = place.end;
        if (is_confirmed) {
            confirmed_ = ++size_;
        } else {
            proposal_ = entry.value();
            complete();
            entry = in_doubt_ = proposal_;
        }
        if (entry) index(*entry, place, by_mark);
    }
    if (file.bad() || !file.is_open()) {
        throw failure(Status::resource, "{}: cannot read", path_.string());
    }
}

/// An entry that replaces another takes its turn among those of the same job.
void Journal::index(const JournalEntry& entry, Range place,
                    std::map<std::size_t, Range*>& by_mark) {
    const auto replaced = by_mark.extract(entry.replaces);
    Range& turn =
        replaced ? *replaced.mapped() : by_hash_.emplace(hash_of(entry.job), place)->second;
    turn = place;
    by_mark[entry.mark()] = &turn;

    if (entry.bare_until != 0) bare_until_ = entry.bare_until;
    if (entry.is_bare && bare_until_ == 0) bare_until_ = time_of(path_);
    if (entry.result.empty()) return;
    Write write{place.begin, entry.request()};
    if (entry.outputs.contains(entry.result)) write.state = entry.outputs.at(entry.result);
    last_writes_.insert_or_assign(MatrixPath(entry.result).resolved(), write);
}

std::optional<JournalEntry> Journal::take(const std::string& job) {
    for (auto [next, last] = by_hash_.equal_range(hash_of(job)); next != last; ++next) {
        const Range place = next->second;
        std::string line(place.size(), '\0');
        require(::pread(descriptor_.get(), line.data(), line.size(), place.begin) >= 0);
        auto entry = JournalEntry::from(line);
        if (!entry || entry->job != job) continue;
        by_hash_.erase(next);
        entry->place = place.begin;
        return entry;
    }
    return std::nullopt;
}

const Journal::Write* Journal::last_write(const fs::path& file) const {
    const auto found = last_writes_.find(MatrixPath(file).resolved());
    return found == last_writes_.end() ? nullptr : &found->second;
}

void Journal::propose(JournalEntry entry) {
    entry.older = stamp_of(entry.output);
    entry.bare_until = bare_until_;
    withdraw();
    append(entry.line());
    require(::fdatasync(descriptor_.get()) == 0 || errno == EINVAL);  // or cannot sync
    proposal_ = std::move(entry);
}

void Journal::withdraw() {
    if (size_ > confirmed_) require(::ftruncate(descriptor_.get(), confirmed_) == 0);
    size_ = confirmed_;
}

/// Only digits change, so this needs no room, and a write that is torn leaves a sound line.
void Journal::complete() {
    if (size_ == confirmed_) return;
    bool was_complete = true;
    for (auto& [file, state] : proposal_.outputs) {
        if (state.checksum != 0) continue;
        state = files_.of_output(file);
        was_complete = false;
    }
    if (was_complete) return;
    size_ = confirmed_;
    append(proposal_.line());
}

void Journal::confirm() {
    if (size_ == confirmed_) return;
    if (!proposal_.output.empty()) sync_folder_of(MatrixPath(proposal_.output).file);
    append("\n");
    confirmed_ = size_;
}

void Journal::append(std::string_view text) {
    while (!text.empty()) {
        const Index count = ::pwrite(descriptor_.get(), text.data(), text.size(), size_);
        if (count < 0 && errno == EINTR) continue;
        require(count >= 0);
        text.remove_prefix(count);
        size_ += count;
    }
}

void Journal::require(bool succeeded) const {
    if (succeeded) return;
    throw failure(Status::resource, "{}: cannot keep the journal: {}", path_.string(),
                  describe_errno(errno));
}

}  // namespace lusolve::cli
