#include "commands/serve/file_state.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <vector>

#include <sys/stat.h>
#include <zlib.h>

#include "io/dataset.hpp"

namespace lusolve::cli {
namespace {

namespace fs = std::filesystem;

/// The coarsest clock that a file system has.
constexpr double seconds_a_tick = 2;

std::optional<struct stat> status_of(const fs::path& file) {
    struct stat status {};
    return ::stat(file.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::int64_t nanoseconds(const timespec& time) {
    return time.tv_sec * std::nano::den + time.tv_nsec;
}

double seconds_since(const timespec& time) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration<double>(now - std::chrono::nanoseconds(nanoseconds(time))).count();
}

class Checksum {
public:
    void add(std::span<const std::byte> bytes) {
        crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
        length_ += bytes.size();
    }

    /// Never 0.
    std::uint64_t value() const { return (2 * length_ + 1) << 32U | crc_; }

private:
    std::uint64_t crc_ = 0;
    std::uint64_t length_ = 0;
};

std::uint64_t checksum_of(const InputFile& file, const Pulse& pulse) {
    Checksum sum;
    std::vector<std::byte> bytes;
    for_each_piece({0, file.size()}, MiB, [&](Range piece) {
        bytes.resize(piece.size());
        file.read(piece.begin, bytes);
        sum.add(bytes);
        pulse();
    });
    return sum.value();
}

/// Reads whole chunks, so that each is decompressed once.
void add_selection(Checksum& sum, const Dataset& dataset, const Pulse& pulse) {
    constexpr Index max_chunks_a_read = 1024;
    const MatrixHeader& matrix = dataset.array.matrix;
    const Index entry_bytes = dataset.array.dtype.size;
    const Index chunk_bytes = dataset.chunk[0] * dataset.chunk[1] * entry_bytes;
    const Index chunks = std::clamp<Index>(MiB / chunk_bytes, 1, max_chunks_a_read);
    std::vector<std::byte> bytes;
    for_each_piece({0, matrix.rows}, chunks * dataset.chunk[0], [&](Range rows) {
        for_each_piece({0, matrix.cols}, dataset.chunk[1], [&](Range cols) {
            bytes.resize(rows.size() * cols.size() * entry_bytes);
            dataset.read(rows, cols, bytes.data());
            sum.add(bytes);
            pulse();
        });
    });
}

/// Of a stack as a whole, since which matrix of it a job means may depend on its options.
std::uint64_t checksum_of(Dataset& dataset, const Pulse& pulse) {
    const MatrixHeader& matrix = dataset.array.matrix;
    const NpyDtype& dtype = dataset.array.dtype;
    Checksum sum;
    const std::array<Index, 5> form{matrix.rows, matrix.cols, dtype.kind, dtype.size,
                                    dataset.array.row_major ? 1 : 0};
    sum.add(std::as_bytes(std::span(form)));
    if (matrix.order) sum.add(std::as_bytes(std::span(&*matrix.order, 1)));
    if (const Packing& packing = dataset.packing; packing.scales()) {
        const std::array factors{packing.scale, packing.offset};
        sum.add(std::as_bytes(std::span(factors)));
    }
    const Shape& shape = dataset.shape;
    if (shape.size() <= 2 || count_entries(shape) == 0) {
        add_selection(sum, dataset, pulse);
        return sum.value();
    }
    sum.add(std::as_bytes(std::span(shape)));
    Slice slice{Shape(shape.size()), {shape.size() - 2, shape.size() - 1}};
    for (std::size_t axis = 0; axis < slice.axes.front();) {
        dataset.select(slice);
        add_selection(sum, dataset, pulse);
        for (axis = 0; axis < slice.axes.front() && ++slice.first[axis] == shape[axis]; ++axis) {
            slice.first[axis] = 0;
        }
    }
    return sum.value();
}

/// Other datasets may come and go beside one. In any other container, the whole file counts.
std::uint64_t checksum_at(const MatrixPath& path, const Pulse& pulse) try {
    const InputFile file(path.file);  // which refuses a pipe, where HDF5 would wait
    if (!holds_hdf5(file)) return checksum_of(file, pulse);
    const FoundMatrix found = find_matrix(path);
    return found.sparse_rows ? checksum_of(file, pulse)
                             : checksum_of(*open_dataset(found.path), pulse);
} catch (const Error&) {
    return 0;  // the job that reads it will say why
}

/// Of all files that may hold the contents. Unknown if one changed less than `least_age` ago.
std::uint64_t metadata_at(const MatrixPath& path, double least_age) try {
    std::vector<MatrixPath> holders = sources_of(path);
    holders.push_back(path);
    std::string text;
    for (const MatrixPath& holder : holders) {
        const auto status = status_of(holder.file);
        if (!status) continue;
        if (seconds_since(status->st_ctim) < least_age) return 0;
        text += fmt::format("{} {} {} {};", status->st_ino, status->st_size,
                            nanoseconds(status->st_mtim), nanoseconds(status->st_ctim));
    }
    return text.empty() ? 0 : std::hash<std::string>()(text);
} catch (const Error&) {
    return 0;
}

constexpr double any_age = -std::numeric_limits<double>::infinity();

}  // namespace

std::string stamp_of(const fs::path& file) {
    const MatrixPath path(file);
    if (path.names_dataset() && has_hdf5_name(path.file)) {
        const std::uint64_t checksum = checksum_at(path, [] {});
        return checksum == 0 ? "" : fmt::format("{:016x}", checksum);
    }
    const auto status = status_of(path.file);
    if (!status) return "";
    return fmt::format("{}@{}.{:09}", status->st_size, status->st_mtim.tv_sec,
                       status->st_mtim.tv_nsec);
}

std::int64_t time_of(const fs::path& file) {
    const auto status = status_of(MatrixPath(file).file);
    return status ? std::max<std::int64_t>(nanoseconds(status->st_mtim), 1) : 0;
}

FileState FileStates::of_input(const fs::path& file) {
    return find(file, seconds_a_tick);
}

FileState FileStates::of_output(const fs::path& file) {
    known_.erase(file);
    return find(file, any_age);
}

bool FileStates::is_in(const fs::path& file, FileState state) {
    if (state.checksum == 0) return false;
    if (state.metadata != 0 && state.metadata == metadata_at(MatrixPath(file), any_age)) {
        known_[file] = state;
        return true;
    }
    return of_input(file).checksum == state.checksum;
}

FileState FileStates::find(const fs::path& file, double least_age) {
    const MatrixPath path(file);
    FileState& known = known_[file];
    if (known.checksum != 0 && known.metadata != 0 &&
        known.metadata == metadata_at(path, any_age)) {
        return known;
    }
    const std::uint64_t metadata = metadata_at(path, least_age);  // first, in case of a writer
    return known = {checksum_at(path, pulse_), metadata};
}

}  // namespace lusolve::cli
