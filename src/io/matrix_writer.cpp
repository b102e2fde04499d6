#include "io/matrix_writer.hpp"

#include <array>
#include <charconv>

#include "grid/scalar.hpp"
#include "io/gzip_encoder.hpp"
#include "io/npy_header.hpp"

namespace lusolve {
namespace {

/// Entries are formatted this many at a time, which bounds the memory for any `append`.
constexpr Index piece_entries = 4096;

bool is_text(FileFormat format) {
    return format == FileFormat::matrix_market || format == FileFormat::matrix_market_gz;
}

/// Appends the shortest text that reads back as `value`.
template <class R>
void append_real(std::string& text, R value, char separator) {
    std::array<char, 32> digits;
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    text.append(digits.data(), end).push_back(separator);
}

template <class T>
void append_lines(std::string& text, std::span<const T> entries) {
    for (const T& entry : entries) {
        append_real(text, std::real(entry), is_complex<T> ? ' ' : '\n');
        if (is_complex<T>) append_real(text, std::imag(entry), '\n');
    }
}

}  // namespace

template <class T>
MatrixWriter<T>::MatrixWriter(AtomicFile& file, FileFormat format, Index rows, Index cols,
                              bool is_vector)
    : file_(file), format_(format), expected_(rows * cols) {
    if (format == FileFormat::npy) {
        pending_ = format_npy_header({rows, cols, type_of<T>, is_vector && cols == 1});
    } else if (is_text(format)) {
        pending_ = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                               is_complex<T> ? "complex" : "real", rows, cols);
    }
    if (format == FileFormat::matrix_market_gz) gzip_ = std::make_unique<GzipEncoder>(file);
}

template <class T>
MatrixWriter<T>::~MatrixWriter() = default;

template <class T>
void MatrixWriter<T>::append(std::span<const T> entries) {
    for_each_piece({0, std::ssize(entries)}, piece_entries, [&](Range range) {
        const std::span<const T> piece = entries.subspan(range.begin, range.size());
        if (is_text(format_)) {
            append_lines(pending_, piece);
        } else {
            pending_.append(reinterpret_cast<const char*>(piece.data()), piece.size_bytes());
        }
        if (std::ssize(pending_) >= MiB) flush();
    });
    appended_ += std::ssize(entries);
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

#define INSTANTIATE(T) template class MatrixWriter<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
