// The matrix in the records of a Fortran sequential file.

#include <cmath>

#include <fmt/ranges.h>

#include "io/formats.hpp"
#include "io/fortran_records.hpp"
#include "io/numbers.hpp"
#include "io/raw_array.hpp"
#include "io/slice.hpp"

namespace lusolve {
namespace {

class FortranFile {
public:
    FortranFile(const Probe& probe, Markers markers)
        : file_(probe.file),
          hints_(probe.hints),
          swapped_(markers.swapped),
          records_(read_records(file_, markers, hints_.pulse)),
          chosen_(probe.path.names_dataset() ? record_named(probe.path.member()) : records_.runs),
          whole_{chosen_.front().start, chosen_.back().end()} {}

    bool has_records_of_several_lengths() const { return records_.runs.size() > 1; }

    ArrayReader reader() const {
        if (!hints_.type) {
            throw file_.error(
                "Fortran records do not say what type their numbers have; give "
                "--type s, d, c or z; {}",
                list_records());
        }
        NpyDtype dtype = NpyDtype::of(*hints_.type);
        dtype.swapped = swapped_;
        std::optional<Found> found = with_sizes(dtype.size);
        if (!found) found = without_sizes(dtype.size);
        if (!found) throw no_matrix(*hints_.type);

        MatrixHeader matrix{found->rows, found->cols, *hints_.type,
                            found->cols == 1 && !hints_.cols};
        if (matrix.rows > 1 && matrix.cols > 1) matrix.order = StorageOrder::fortran;
        return {file_, {matrix, dtype}, found->offset, records_.contents};
    }

private:
    struct Found {
        Index rows;
        Index cols;
        Index offset;
    };

    std::string list_records() const {
        std::vector<std::string> runs;
        for (const RecordRun& run : records_.runs) {
            if (runs.size() == 8) return fmt::format("it has {}, and more", fmt::join(runs, ", "));
            runs.push_back(fmt::format("{} record{} of {} bytes", run.count,
                                       run.count == 1 ? "" : "s", run.length));
        }
        return fmt::format("it has {}", fmt::join(runs, ", "));
    }

    std::vector<RecordRun> record_named(std::string_view name) const {
        Index number = parse_integer(name).value_or(0);
        for (const RecordRun& run : records_.runs) {
            if (number < 1) break;
            if (number <= run.count) return {{run.start + (number - 1) * run.length, run.length}};
            number -= run.count;
        }
        throw file_.error("no such record, counting from 1; {}", list_records());
    }

    /// Whether the entries from `offset` on are one record, or records of one length that do not
    /// straddle the ends of columns.
    bool are_regular(Index offset, Index column_bytes) const {
        const RecordRun& last = chosen_.back();
        if (offset < last.start) return false;
        if (last.count == 1) return true;
        return (offset - last.start) % last.length == 0 &&
               (last.length % column_bytes == 0 || column_bytes % last.length == 0);
    }

    /// One or two integers come first, in a record of their own or not, and account for the rest.
    std::optional<Found> with_sizes(Index entry_bytes) const {
        for (const auto [count, width] : {std::array<Index, 2>{2, 4}, {1, 4}, {2, 8}, {1, 8}}) {
            const Index offset = whole_.begin + count * width;
            if (offset >= whole_.end || (whole_.end - offset) % entry_bytes != 0) continue;
            const Index entries = (whole_.end - offset) / entry_bytes;
            const Index rows = records_.contents->integer_at(whole_.begin, width, swapped_);
            const Index second = records_.contents->integer_at(offset - width, width, swapped_);
            const Index cols = count == 1 && entries == rows ? 1 : second;
            if (count_entries({rows, cols}) == entries && are_regular(offset, rows * entry_bytes)) {
                return Found{rows, cols, offset};
            }
        }
        return std::nullopt;
    }

    /// Unless the height is known, a record is a column, and there must be several.
    std::optional<Found> without_sizes(Index entry_bytes) const {
        const RecordRun& first = chosen_.front();
        if (!hints_.rows && first.count == 1) return std::nullopt;
        const Index rows = hints_.rows.value_or(first.length / entry_bytes);
        const Index cols = rows > 0 ? whole_.size() / entry_bytes / rows : 0;
        if (cols == 0 || rows * cols * entry_bytes != whole_.size() || !hints_.fit(rows, cols) ||
            !are_regular(whole_.begin, rows * entry_bytes)) {
            return std::nullopt;
        }
        return Found{rows, cols, whole_.begin};
    }

    Error no_matrix(ScalarType type) const {
        const Index size = NpyDtype::of(type).size;
        const Index order = std::llround(std::sqrt(whole_.size() / size));
        const bool is_one_record = chosen_.size() == 1 && chosen_.front().count == 1;
        if (is_one_record && order * order * size == whole_.size() && !hints_.rows) {
            throw file_.error(
                "one Fortran record does not give the shape; give --shape, which "
                "would be {0}x{0} for type {1}",
                order, letter_of(type));
        }
        return file_.error(
            "the Fortran records make no {}matrix of type {}{}: {}; check --type and --shape{}",
            hints_.is_square ? "square " : "", letter_of(type),
            hints_.rows ? fmt::format(" with {} rows", *hints_.rows) : "", list_records(),
            is_one_record ? "" : fmt::format(", or name one record, as in {}:2", file_.name()));
    }

    const InputFile& file_;
    const Hints& hints_;
    bool swapped_;
    Records records_;
    std::vector<RecordRun> chosen_;
    Range whole_;
};

}  // namespace

bool is_fortran(const Probe& probe) {
    const std::optional<Markers> markers =
        probe.may_be_binary() ? find_markers(probe.file) : std::nullopt;
    if (!markers) return false;
    if (probe.path.names_dataset() || !has_raw_length(probe.file, probe.hints)) return true;

    // Raw numbers may pass for a pair of markers: two floats of 2.0 do. A length that is made of
    // whole entries of a column, or of a few sizes, is no such chance.
    const Index first = plain_bytes(probe.file)->integer_at(0, markers->size, markers->swapped);
    const Index column = probe.hints.rows.value() * NpyDtype::of(probe.hints.type.value()).size;
    const bool is_likely = first > 0 && (first <= 16 || (column > 0 && first % column == 0));
    if (is_likely && !markers->swapped && first < 8 * MiB) return true;
    try {
        const FortranFile file(probe, *markers);
        if (!file.has_records_of_several_lengths()) file.reader();
        return true;
    } catch (const Error&) {
        return false;
    }
}

MatrixFile open_fortran(const Probe& probe) {
    return FortranFile(probe, find_markers(probe.file).value()).reader();
}

}  // namespace lusolve
