#include "io/raw_array.hpp"

#include <cstdint>
#include <cstdlib>

namespace lusolve {
namespace {

constexpr Index marker_bytes = 4;

constexpr std::string_view advice_on_markers =
    "it has the record markers of a Fortran sequential file; write it with access='stream'";

/// The length of the first record, if the file begins with one between two markers. Those of a
/// record past 2 GiB are negative.
std::optional<Index> first_fortran_record(const InputFile& file) {
    const auto marker_at = [&](Index offset) {
        std::int32_t marker = 0;
        if (offset + marker_bytes <= file.size()) {
            file.read(offset, std::as_writable_bytes(std::span(&marker, 1)));
        }
        return std::abs(Index{marker});
    };
    const Index length = marker_at(0);
    if (length == 0 || marker_at(marker_bytes + length) != length) return std::nullopt;
    return length;
}

/// Numbers as text could be of the right length by chance. No floating-point data looks like them.
bool holds_numbers_as_text(const InputFile& file) {
    const std::string head = file.head(4 * KiB);
    return head.find('\n') != std::string::npos &&
           head.find_first_not_of("0123456789+-.,;eEdD \t\r\n\xEF\xBB\xBF") == std::string::npos;
}

/// A likely reason why the file is not as long as the shape says.
std::string explain_length(const InputFile& file, const RawShape& shape) {
    if (first_fortran_record(file)) return std::string(advice_on_markers);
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

StoredArray describe_raw(const InputFile& file, const RawShape& shape) {
    if (holds_numbers_as_text(file)) {
        throw file.error("this is text, not raw binary; as text, only Matrix Market is read");
    }
    const NpyDtype dtype = NpyDtype::of(shape.type);
    const Index entries = file.size() / dtype.size;
    const Index cols = shape.rows > 0 ? entries / shape.rows : 0;
    if (cols * shape.rows * dtype.size != file.size() || cols != shape.cols.value_or(cols)) {
        const std::string what = shape.cols
                                     ? fmt::format("a raw {}x{} matrix", shape.rows, *shape.cols)
                                     : fmt::format("each raw column of {} entries", shape.rows);
        throw file.error("{} of type {} takes {:.0f} bytes, but the file has {}; {}", what,
                         letter_of(shape.type),
                         double(shape.rows) * double(shape.cols.value_or(1)) * double(dtype.size),
                         file.size(), explain_length(file, shape));
    }

    // Where the width is free, the markers of enough records add up to columns of their own.
    const auto record = shape.cols ? std::nullopt : first_fortran_record(file);
    if (record && *record % (shape.rows * dtype.size) == 0 &&
        file.size() % (*record + 2 * marker_bytes) == 0) {
        throw file.error("{}", advice_on_markers);
    }
    MatrixHeader matrix{shape.rows, cols, shape.type, !shape.cols && cols == 1};
    if (shape.rows > 1 && cols > 1) matrix.order = StorageOrder::fortran;
    return {matrix, dtype};
}

}  // namespace lusolve
