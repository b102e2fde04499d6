#include "commands/serve/journal.hpp"

#include <cerrno>
#include <fstream>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comm/protocol/pacing.hpp"
#include "commands/serve/job_list.hpp"
#include "io/matrix_path.hpp"
#include "io/report.hpp"
#include "io/text.hpp"

namespace lusolve::cli {
namespace {

namespace fs = std::filesystem;
using OrderedJson = nlohmann::ordered_json;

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

/// A dataset has no stamp, and its file's may be another run's doing, so its job runs again.
bool was_finished(const JournalEntry& entry) {
    const std::string stamp = stamp_of(entry.output);
    return entry.output.empty() || (!stamp.empty() && stamp != entry.older);
}

}  // namespace

std::string stamp_of(const fs::path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return "";
    return fmt::format("{}@{}.{:09}", status.st_size, status.st_mtim.tv_sec,
                       status.st_mtim.tv_nsec);
}

std::string JournalEntry::line() const {
    return fmt::format(
        R"({{"job":{},"fingerprint":{},"output":{},"older":{},"result":{},"code":{},"report":{}}})",
        job, json_string(fingerprint), json_string(output), json_string(older), json_string(result),
        static_cast<int>(status), report);
}

std::string JournalEntry::message() const {
    return OrderedJson::parse(report).value("message", "");
}

std::string JournalEntry::replay(std::optional<Index> line) const {
    OrderedJson marked = OrderedJson::parse(report);
    if (line) marked["line"] = *line;
    marked["replayed"] = true;
    return marked.dump();
}

std::size_t JournalEntry::mark() const {
    return hash_of(OrderedJson::parse(report).dump());
}

std::optional<JournalEntry> JournalEntry::from(std::string_view line) try {
    const OrderedJson found = OrderedJson::parse(line);
    JournalEntry entry{found.at("job").dump(),
                       found.at("fingerprint"),
                       found.at("output"),
                       found.at("older"),
                       static_cast<Status>(found.at("code").get<std::uint8_t>()),
                       found.at("report").dump(),
                       found.value("result", "")};
    if (name_of(entry.status) == "unknown" || !found["report"].at("message").is_string()) return {};
    return entry;
} catch (const OrderedJson::exception&) {
    return {};
}

Journal::Journal(const fs::path& path)
    : path_(path), descriptor_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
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
    for (Index number = 1; std::getline(file, line); ++number) {
        const Range place{size_, size_ + std::ssize(line)};
        const bool is_confirmed = !file.eof();
        const auto entry = JournalEntry::from(line);
        if (!is_confirmed && !(entry && was_finished(*entry))) break;
        if (!entry && !trim(line).empty()) {
            throw failure(Status::invalid_input,
                          "{}:{}: the entry is damaged; delete the line to run its job again",
                          path_.string(), number);
        }
        if (entry) {
            by_hash_.emplace(hash_of(entry->job), place);
            note_result(*entry);
        }
        size_ = place.end;
        if (is_confirmed) {
            confirmed_ = ++size_;
        } else {
            in_doubt_ = entry;
        }
    }
    if (file.bad() || !file.is_open()) {
        throw failure(Status::resource, "{}: cannot read", path_.string());
    }
}

std::string Journal::take(const std::string& job) {
    for (auto [next, last] = by_hash_.equal_range(hash_of(job)); next != last; ++next) {
        const Range place = next->second;
        std::string line(place.size(), '\0');
        require(::pread(descriptor_.get(), line.data(), line.size(), place.begin) >= 0);
        const auto entry = JournalEntry::from(line);
        if (!entry || entry->job != job) continue;
        by_hash_.erase(next);
        return line;
    }
    return "";
}

void Journal::note_result(const JournalEntry& entry) {
    if (!entry.result.empty()) last_marks_[MatrixPath(entry.result).resolved()] = entry.mark();
}

bool Journal::is_overwritten(const JournalEntry& entry) const {
    const auto last = last_marks_.find(MatrixPath(entry.result).resolved());
    return last != last_marks_.end() && last->second != entry.mark();
}

void Journal::propose(JournalEntry entry) {
    entry.older = stamp_of(entry.output);
    if (size_ > confirmed_) withdraw();
    append(entry.line());
    require(::fdatasync(descriptor_.get()) == 0 || errno == EINVAL);  // or cannot sync
    proposal_ = std::move(entry);
}

void Journal::withdraw() {
    require(::ftruncate(descriptor_.get(), confirmed_) == 0);
    size_ = confirmed_;
}

void Journal::confirm() {
    if (size_ == confirmed_) return;
    if (!proposal_.output.empty()) sync_folder_of(MatrixPath(proposal_.output).file);
    note_result(proposal_);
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
