#include "io/raw_array.hpp"

#include <cmath>

#include "io/foreign_formats.hpp"
#include "io/formats.hpp"

namespace lusolve {
namespace {

/// What the user says of a file that holds nothing but entries, column by column.
struct RawShape {
    Index rows = 0;
    std::optional<Index> cols;  ///< If not given, as many as the file holds.
    ScalarType type = ScalarType::d;

    /// Of the matrix or, if its width is free, of a column.
    double bytes() const {
        return double(rows) * double(cols.value_or(1)) * double(NpyDtype::of(type).size);
    }

    Index cols_in(const InputFile& file) const {
        return rows > 0 ? file.size() / NpyDtype::of(type).size / rows : 0;
    }

    bool fits(const InputFile& file) const {
        const Index found = cols_in(file);
        return found * rows * NpyDtype::of(type).size == file.size() &&
               found == cols.value_or(found);
    }
};

/// Whether the file begins with the marker of a Fortran record that would hold the matrix.
bool begins_a_record(const InputFile& file, const RawShape& shape) {
    return file.size() >= 4 && shape.bytes() > 0 &&
           double(plain_bytes(file)->integer_at(0, 4, false)) == shape.bytes();
}

/// A likely reason why the file is not as long as the shape says.
std::string explain_length(const InputFile& file, const RawShape& shape) {
    const Index size = NpyDtype::of(shape.type).size;
    const Index entries = file.size() / size;
    if (shape.cols) {
        for (const auto& [other_size, letters] : {std::pair{4, "s"}, {8, "d or c"}, {16, "z"}}) {
            if (double(shape.rows) * double(*shape.cols) * other_size == double(file.size())) {
                return fmt::format("that would fit --type {}", letters);
            }
        }
        const auto order = std::llround(std::sqrt(entries));
        if (order * order * size == file.size()) {
            return fmt::format("that would fit --shape {0}x{0}", order);
        }
    }
    return "check --shape and --type, and that the file is complete and has no header";
}

}  // namespace

bool has_raw_length(const InputFile& file, const Hints& hints) {
    return hints.shape_is_given && hints.type &&
           RawShape{hints.rows.value(), hints.cols, *hints.type}.fits(file);
}

bool is_raw(const Probe& probe) {
    return probe.hints.shape_is_given && probe.may_be_binary() &&
           (has_raw_length(probe.file, probe.hints) || !probe.head.starts_with("\x1F\x8B"));
}

MatrixFile open_raw(const Probe& probe) {
    const InputFile& file = probe.file;
    if (!has_raw_length(file, probe.hints)) refuse_foreign_format(file, probe.head);
    if (!probe.hints.type) throw file.error("--shape needs the type of the entries, --type");
    const RawShape shape{probe.hints.rows.value(), probe.hints.cols, *probe.hints.type};
    if (begins_a_record(file, shape) && double(file.size()) < shape.bytes() + 8) {
        throw file.error("truncated: the Fortran record at byte 0 runs past the end");
    }
    if (!shape.fits(file)) {
        const std::string what = shape.cols
                                     ? fmt::format("a raw {}x{} matrix", shape.rows, *shape.cols)
                                     : fmt::format("each raw column of {} entries", shape.rows);
        throw file.error("{} of type {} takes {:.0f} bytes, but the file has {}; {}", what,
                         letter_of(shape.type), shape.bytes(), file.size(),
                         explain_length(file, shape));
    }
    const Index cols = shape.cols_in(file);
    MatrixHeader matrix{shape.rows, cols, shape.type, !shape.cols && cols == 1};
    if (shape.rows > 1 && cols > 1) matrix.order = StorageOrder::fortran;
    return ArrayReader(file, {matrix, NpyDtype::of(shape.type)}, 0);
}

}  // namespace lusolve
