#include "io/fortran_records.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace lusolve {
namespace {

/// Each costs a read on every rank.
constexpr Index max_records_visited = 1 << 18;

/// Consecutive pieces of one length. The first has its contents at `offset` in the file.
struct PieceRun : RecordRun {
    Index offset = 0;
};

/// The length that a marker stands for, or more than any file's.
Index length_in(Index marker) {
    return std::abs(std::max(marker, -std::numeric_limits<Index>::max()));
}

Error broken_record(const InputFile& file, Index offset) {
    return file.error("the Fortran records are damaged: the markers near byte {} disagree", offset);
}

class RecordBytes final : public Bytes {
public:
    RecordBytes(InputFile file, Markers markers, std::vector<PieceRun> runs)
        : file_(std::move(file)), markers_(markers), runs_(std::move(runs)) {}

    void read(Index offset, std::span<std::byte> bytes) override {
        auto run = std::ranges::upper_bound(runs_, offset, {}, &RecordRun::end);
        for (; !bytes.empty(); ++run) {
            if (run == runs_.end()) throw file_.error("truncated: the records end early");
            const Index count = std::min(std::ssize(bytes), run->end() - offset);
            read_within(*run, offset - run->start, bytes.first(count));
            bytes = bytes.subspan(count);
            offset += count;
        }
    }

private:
    /// One read, markers and all. Opening the file has skipped most of them, so they are checked.
    void read_within(const PieceRun& run, Index at, std::span<std::byte> bytes) {
        const Index gap = 2 * markers_.size;
        const Index offset = run.offset + at + at / run.length * gap;
        const Index gaps = (at + std::ssize(bytes) - 1) / run.length - at / run.length;
        if (gaps == 0) return file_.read(offset, bytes);

        std::string expected(gap, '\0');
        file_.read(run.offset + run.length, std::as_writable_bytes(std::span(expected)));
        framed_.resize(bytes.size() + gaps * gap);
        file_.read(offset, std::as_writable_bytes(std::span(framed_)));
        std::string_view rest = framed_;
        for (Index left = run.length - at % run.length;; left = run.length) {
            const std::string_view piece = rest.substr(0, left);
            std::ranges::copy(std::as_bytes(std::span(piece)), bytes.begin());
            bytes = bytes.subspan(piece.size());
            if (bytes.empty()) return;
            rest.remove_prefix(piece.size());
            if (!rest.starts_with(expected)) {
                throw broken_record(file_, offset + (rest.data() - framed_.data()));
            }
            rest.remove_prefix(gap);
        }
    }

    InputFile file_;
    Markers markers_;
    std::vector<PieceRun> runs_;
    std::string framed_;
};

/// Follows the markers through a file.
class RecordWalk {
public:
    RecordWalk(const InputFile& file, Markers markers)
        : file_(file), bytes_(plain_bytes(file)), markers_(markers) {}

    Records finish(const std::function<void()>& pulse) && {
        while (at_ < file_.size()) {
            take_record();
            if (visited_ % 1024 == 0) pulse();
        }
        return {std::move(records_),
                std::make_shared<RecordBytes>(file_, markers_, std::move(pieces_))};
    }

private:
    Index marker_at(Index offset) const {
        return bytes_->integer_at(offset, markers_.size, markers_.swapped);
    }

    /// Returns its first marker.
    Index pass_piece() {
        if (++visited_ > max_records_visited) {
            throw file_.error(
                "it has over {} Fortran records, which do not end as they begin; "
                "it is truncated, or holds more than a matrix",
                max_records_visited);
        }
        const Index room = file_.size() - at_ - 2 * markers_.size;
        const Index marker = room < 0 ? 0 : marker_at(at_);
        if (length_in(marker) > room) {
            throw file_.error("truncated: the Fortran record at byte {} runs past the end", at_);
        }
        at_ += length_in(marker) + 2 * markers_.size;
        if (length_in(marker_at(at_ - markers_.size)) != length_in(marker)) {
            throw broken_record(file_, at_);
        }
        return marker;
    }

    void take_record() {
        const Index start = contents_;
        const bool follows_whole = std::exchange(is_whole_, true);
        for (Index marker = -1; marker < 0;) {
            const Index offset = at_ + markers_.size;
            marker = pass_piece();
            const Index length = length_in(marker);
            is_whole_ = is_whole_ && marker > 0;
            if (is_whole_ && follows_whole && pieces_.back().length == length) {
                ++pieces_.back().count;
            } else if (length > 0) {
                pieces_.push_back({{contents_, length}, offset});
            }
            contents_ += length;
        }
        const Index length = contents_ - start;
        if (length == 0) return;
        if (records_.empty() || records_.back().length != length) {
            return records_.push_back({start, length});
        }
        ++records_.back().count;
        if (is_whole_ && pieces_.back().count > 2) skip_equal_records(length);
    }

    /// If the rest of the file can be nothing but more of the same, it is taken to be.
    void skip_equal_records(Index length) {
        const Index framed = length + 2 * markers_.size;
        const Index rest = file_.size() - at_;
        if (rest % framed != 0 || marker_at(file_.size() - markers_.size) != length) return;
        pieces_.back().count += rest / framed;
        records_.back().count += rest / framed;
        at_ = file_.size();
    }

    const InputFile& file_;
    std::shared_ptr<Bytes> bytes_;
    Markers markers_;
    Index at_ = 0;
    Index contents_ = 0;
    Index visited_ = 0;
    bool is_whole_ = false;  ///< The last record was one piece, and not empty.
    std::vector<RecordRun> records_;
    std::vector<PieceRun> pieces_;
};

/// How many of the first records, empty ones aside, lie between markers that agree. Records that
/// end with the file count for more than any that do not.
Index count_sound_records(const InputFile& file, Markers markers) {
    constexpr Index records_tried = 8;
    const std::shared_ptr<Bytes> bytes = plain_bytes(file);
    const auto length_at = [&](Index offset) {
        return length_in(bytes->integer_at(offset, markers.size, markers.swapped));
    };
    Index count = 0;
    Index at = 0;
    for (Index tried = 0; tried < records_tried; ++tried) {
        const Index room = file.size() - at - 2 * markers.size;
        if (room < 0) break;
        const Index length = length_at(at);
        if (length > room || length_at(at + markers.size + length) != length) break;
        if (length > 0) ++count;
        if (count == 0) break;
        at += length + 2 * markers.size;
        if (at == file.size()) return records_tried + 1;
    }
    return count;
}

}  // namespace

std::optional<Markers> find_markers(const InputFile& file) {
    // One record may not tell: a short marker and the zeros of a round number pass for a long one.
    // Long ones win a tie: a header's first size could pass for the end of a short one's record.
    std::optional<Markers> best;
    Index most = 0;
    for (const Markers markers : {Markers{8, false}, {8, true}, {4, false}, {4, true}}) {
        if (const Index count = count_sound_records(file, markers); count > most) {
            most = count;
            best = markers;
        }
    }
    return best;
}

Records read_records(const InputFile& file, Markers markers, const std::function<void()>& pulse) {
    return RecordWalk(file, markers).finish(pulse);
}

}  // namespace lusolve
