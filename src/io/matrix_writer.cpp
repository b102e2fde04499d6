#include "io/matrix_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "grid/scalar.hpp"
#include "io/gzip_encoder.hpp"
#include "io/matlab/matlab_output.hpp"
#include "io/npy_header.hpp"

namespace lusolve {
namespace {

/// Appends the shortest text that reads back as `value`.
template <class R>
void append_real(std::string& text, R value) {
    std::array<char, 32> digits;
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

/// As both NumPy and MATLAB read it. A whole number gets a point, so that no comma beside it can
/// pass for a decimal one.
template <class T>
void append_cell(std::string& text, T value) {
    const std::size_t start = text.size();
    append_real(text, std::real(value));
    if (text.find_first_of(".en", start) == std::string::npos) text += ".0";
    if constexpr (is_complex<T>) {
        if (!std::signbit(value.imag())) text += '+';
        append_real(text, value.imag());
        text += 'j';
    }
}

}  // namespace

template <class T>
void write_entries(AtomicFile& file, const EntryPlace& place, Index first,
                   std::span<const T> entries) {
    if (place.imaginary_offset == 0) {
        file.seek(place.offset + first * size_of<T>);
        return file.write(std::as_bytes(entries));
    }
    std::vector<Real<T>> parts(entries.size());
    for (const bool is_real : {true, false}) {
        std::ranges::transform(entries, parts.begin(), [=](T entry) {
            return is_real ? std::real(entry) : std::imag(entry);
        });
        file.seek((is_real ? place.offset : place.imaginary_offset) + first * size_of<Real<T>>);
        file.write(std::as_bytes(std::span(parts)));
    }
}

template <class T>
MatrixWriter<T>::MatrixWriter(AtomicFile& file, FileFormat format, Index rows, Index cols,
                              bool is_vector, const std::filesystem::path& name)
    : file_(file), format_(format), cols_(cols), expected_(rows * cols) {
    const MatrixHeader matrix{rows, cols, type_of<T>, is_vector && cols == 1};
    if (format == FileFormat::mat) {
        const auto begin = fits_matlab_5(matrix) ? begin_matlab_5 : begin_matlab_73;
        place_ = begin(file, MatrixPath(name), matrix);
    } else if (!is_text(format)) {
        const std::string header = format == FileFormat::npy ? format_npy_header(matrix) : "";
        file.write(header);
        place_ = {.offset = std::ssize(header),
                  .file_bytes = std::ssize(header) + expected_ * size_of<T>};
    } else if (format != FileFormat::csv) {
        pending_ = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                               is_complex<T> ? "complex" : "real", rows, cols);
    }
    if (format == FileFormat::matrix_market_gz) gzip_ = std::make_unique<GzipEncoder>(file);
}

template <class T>
MatrixWriter<T>::MatrixWriter(AtomicFile& file, const EntryPlace& place, Index rows, Index cols)
    : file_(file), format_(FileFormat::raw), place_(place), cols_(cols), expected_(rows * cols) {}

template <class T>
MatrixWriter<T>::~MatrixWriter() = default;

template <class T>
void MatrixWriter<T>::append(std::span<const T> entries) {
    if (is_text(format_)) {
        for (const T& entry : entries) append_text(entry);
    } else {
        write_entries(file_, place_, appended_, entries);
        appended_ += std::ssize(entries);
    }
}

template <class T>
void MatrixWriter<T>::append_text(T entry) {
    ++appended_;
    if (format_ == FileFormat::csv) {
        append_cell(pending_, entry);
        pending_ += appended_ % std::max<Index>(cols_, 1) == 0 ? '\n' : ',';
    } else {
        append_real(pending_, std::real(entry));
        if (is_complex<T>) append_real(pending_ += ' ', std::imag(entry));
        pending_ += '\n';
    }
    if (std::ssize(pending_) >= MiB) flush();
}

template <class T>
void MatrixWriter<T>::finish() {
    if (appended_ != expected_) {
        throw failure(Status::invalid_input, "a matrix of {} entries was given {} to write",
                      expected_, appended_);
    }
    flush();
    if (gzip_) gzip_->finish();
}

template <class T>
void MatrixWriter<T>::flush() {
    if (gzip_) {
        gzip_->write(pending_);
    } else {
        file_.write(pending_);
    }
    pending_.clear();
}

#define INSTANTIATE(T)              \
    template class MatrixWriter<T>; \
    template void write_entries(AtomicFile&, const EntryPlace&, Index, std::span<const T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
