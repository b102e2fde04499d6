#include <algorithm>
#include <cerrno>
#include <limits>
#include <new>

#include <zip.h>

#include "io/zip/archive.hpp"

namespace lusolve {
namespace {

/// Lets libzip read the file that we hold open, whatever has its name by now.
class ZipSource {
public:
    explicit ZipSource(InputFile file) : file_(std::move(file)) { zip_error_init(&error_); }

    /// Where the last read ended.
    Index position() const { return position_; }

    static zip_int64_t answer(void* self, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) noexcept {
        return static_cast<ZipSource*>(self)->answer(data, length, command);
    }

private:
    zip_int64_t answer(void* data, zip_uint64_t length, zip_source_cmd_t command) {
        switch (command) {
            case ZIP_SOURCE_READ: return read(static_cast<std::byte*>(data), length);
            case ZIP_SOURCE_SEEK: return seek(data, length);
            case ZIP_SOURCE_TELL: return position_;
            case ZIP_SOURCE_STAT: return describe(*static_cast<zip_stat_t*>(data));
            case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
            case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
            default: return 0;  // opening, closing and freeing take nothing
        }
    }

    zip_int64_t read(std::byte* data, zip_uint64_t length) try {
        const auto count = Index(std::min<zip_uint64_t>(length, file_.size() - position_));
        file_.read(position_, std::span(data, count));
        position_ += count;
        return count;
    } catch (...) {
        zip_error_set(&error_, ZIP_ER_READ, EIO);
        return -1;
    }

    zip_int64_t seek(void* data, zip_uint64_t length) {
        const zip_int64_t to =
            zip_source_seek_compute_offset(position_, file_.size(), data, length, &error_);
        if (to < 0) return -1;
        position_ = to;
        return 0;
    }

    zip_int64_t describe(zip_stat_t& status) const {
        zip_stat_init(&status);
        status.size = file_.size();
        status.valid = ZIP_STAT_SIZE;
        return sizeof status;
    }

    InputFile file_;
    Index position_ = 0;
    zip_error_t error_{};
};

[[noreturn]] void refuse_archive(const InputFile& file, zip_error_t* cause) {
    if (zip_error_code_zip(cause) == ZIP_ER_MEMORY) throw std::bad_alloc();
    if (zip_error_code_zip(cause) == ZIP_ER_NOZIP) {
        throw file.error("truncated or damaged: the archive lacks the directory at its end");
    }
    throw file.error("the archive is damaged, or cannot be read: {}", zip_error_strerror(cause));
}

using ZipFile = std::unique_ptr<zip_file_t, int (*)(zip_file_t*)>;

class ZipArchive final : public Archive, public std::enable_shared_from_this<ZipArchive> {
public:
    ZipArchive(const InputFile& file, std::function<void()> pulse)
        : file_(file), pulse_(std::move(pulse)), source_(file) {
        zip_error_t cause;
        zip_error_init(&cause);
        const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> ends(&cause, zip_error_fini);
        zip_source_t* const source =
            zip_source_function_create(ZipSource::answer, &source_, &cause);
        if (source != nullptr) zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &cause));
        if (!zip_) {
            zip_source_free(source);
            refuse_archive(file_, &cause);
        }
        for (zip_int64_t k = 0; k < zip_get_num_entries(zip_.get(), 0); ++k) {
            const char* const name = zip_get_name(zip_.get(), k, 0);
            names.emplace_back(name != nullptr ? name : "");
        }
    }

    Contents contents(std::size_t k) override;

    ZipFile open(std::size_t k) {
        ZipFile member(zip_fopen_index(zip_.get(), k, 0), zip_fclose);
        if (!member) refuse_archive(file_, zip_get_error(zip_.get()));
        return member;
    }

    Index take(zip_file_t* member, std::span<std::byte> bytes) const {
        const Index count = zip_fread(member, bytes.data(), bytes.size());
        if (count < 0) refuse_archive(file_, zip_file_get_error(member));
        return count;
    }

private:
    /// libzip does not tell where a file begins, but shows it by reading its first byte.
    Index offset_of(std::size_t k) {
        std::byte first{};
        return take(open(k).get(), std::span(&first, 1)) == 1 ? source_.position() - 1 : 0;
    }

    InputFile file_;
    std::function<void()> pulse_;
    ZipSource source_;
    std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
};

class UnzippedBytes final : public SequentialBytes {
public:
    UnzippedBytes(const InputFile& of, const std::function<void()>& pulse,
                  std::shared_ptr<ZipArchive> archive, std::size_t k)
        : SequentialBytes(of, pulse), archive_(std::move(archive)), k_(k) {}

private:
    void restart() override { member_ = archive_->open(k_); }
    Index take(std::span<std::byte> bytes) override { return archive_->take(member_.get(), bytes); }

    std::shared_ptr<ZipArchive> archive_;
    std::size_t k_;
    ZipFile member_{nullptr, zip_fclose};
};

Archive::Contents ZipArchive::contents(std::size_t k) {
    zip_stat_t status;
    if (zip_stat_index(zip_.get(), k, 0, &status) != 0) {
        refuse_archive(file_, zip_get_error(zip_.get()));
    }
    const bool is_stored = status.comp_method == ZIP_CM_STORE;
    const Index offset = is_stored ? offset_of(k) : 0;
    zip_uint64_t room = std::numeric_limits<Index>::max();
    if (is_stored) room = file_.size() - offset;
    if (status.comp_method == ZIP_CM_DEFLATE) room = file_.size() * max_inflation;
    if (status.size > room) {
        throw file_.error("truncated or damaged: an archive of {} cannot hold a file of {}",
                          format_bytes(double(file_.size())), format_bytes(double(status.size)));
    }
    const Range place{offset, offset + Index(status.size)};
    if (is_stored) return {plain_bytes(file_), place};
    return {std::make_shared<UnzippedBytes>(file_, pulse_, shared_from_this(), k), place};
}

}  // namespace

bool has_zip() {
    return true;
}

std::shared_ptr<Archive> open_archive(const InputFile& file, const std::function<void()>& pulse) {
    return std::make_shared<ZipArchive>(file, pulse);
}

}  // namespace lusolve
