#include "io/npy_header.hpp"

#include <charconv>
#include <limits>
#include <vector>

#include "io/foreign_formats.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

// A file begins with the magic, two bytes of version, the dictionary's length (two little-endian
// bytes in version 1, four later) and the dictionary.
constexpr Index length_offset = 8;
constexpr Index max_dictionary_bytes = MiB;

constexpr std::string_view readable_dtypes =
    "lusolve reads float16, float32, float64, complex64, complex128, integers and bool";

struct Dictionary {
    NpyDtype dtype;
    bool fortran_order = false;
    std::vector<Index> shape;
};

/// Parses the Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
class DictionaryParser {
public:
    DictionaryParser(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

    Dictionary parse() {
        std::optional<NpyDtype> dtype;
        std::optional<bool> fortran_order;
        std::optional<std::vector<Index>> shape;
        take_list("{", "}", [&] {
            const std::string_view key = take_string();
            expect(":");
            if (key == "descr" && !dtype) {
                dtype = take_dtype();
            } else if (key == "fortran_order" && !fortran_order) {
                fortran_order = take_bool();
            } else if (key == "shape" && !shape) {
                shape.emplace();
                take_list("(", ")", [&] { shape->push_back(take_dimension()); });
            } else {
                throw file_.error("bad .npy header: unknown or repeated key {}", excerpt(key));
            }
        });
        if (!trim(rest_).empty()) throw expected("its end");
        if (!dtype || !fortran_order || !shape) {
            throw file_.error("bad .npy header: it needs 'descr', 'fortran_order' and 'shape'");
        }
        return {*dtype, *fortran_order, *shape};
    }

private:
    template <class TakeItem>
    void take_list(std::string_view open, std::string_view close, TakeItem take_item) {
        expect(open);
        while (!accept(close)) {
            take_item();
            if (!accept(",")) return expect(close);
        }
    }

    NpyDtype take_dtype() {
        if (accept("[")) throw file_.error("cannot read a structured array; {}", readable_dtypes);
        const std::string_view descr = take_string();
        if (const auto dtype = NpyDtype::parse(descr)) return *dtype;
        if (descr == "|O") throw file_.error("cannot read an object array; {}", readable_dtypes);
        throw file_.error("cannot read the dtype {}; {}", excerpt(descr), readable_dtypes);
    }

    std::string_view take_string() {
        char quote = accept("'") ? '\'' : '\0';
        if (quote == '\0' && accept("\"")) quote = '"';
        const std::size_t length = rest_.find(quote);
        if (quote == '\0' || length == std::string_view::npos) throw expected("a string");
        const std::string_view text = rest_.substr(0, length);
        rest_.remove_prefix(length + 1);
        return text;
    }

    bool take_bool() {
        if (accept("True")) return true;
        if (accept("False")) return false;
        throw expected("True or False");
    }

    Index take_dimension() {
        rest_ = trim(rest_);
        Index size = 0;
        const auto [end, trouble] =
            std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
        if (trouble != std::errc{} || size < 0) throw expected("a dimension from 0 to 2^63 - 1");
        rest_.remove_prefix(end - rest_.data());
        accept("L");  // Python 2 marks its long integers
        return size;
    }

    bool accept(std::string_view token) {
        rest_ = trim(rest_);
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token)) throw expected(excerpt(token));
    }

    Error expected(std::string_view what) const {
        return file_.error("bad .npy header: expected {} at {}", what, excerpt(rest_));
    }

    const InputFile& file_;
    std::string_view rest_;
};

/// The bytes of the file that hold the dictionary.
Range locate_dictionary(const InputFile& file) {
    const std::string head = file.head(KiB);
    if (!head.starts_with(npy_magic)) {
        refuse_foreign_format(file, head);
        throw file.error("not a .npy file: it begins with {}", excerpt(head));
    }
    const auto require = [&](Index bytes) {
        if (file.size() >= bytes) return;
        throw file.error("truncated: the file ends within its header, after {} bytes", file.size());
    };
    const auto byte_at = [&](Index offset) {
        require(offset + 1);
        return static_cast<unsigned char>(head[offset]);
    };

    const int major = byte_at(length_offset - 2);
    const int minor = byte_at(length_offset - 1);
    if (major < 1 || major > 3 || minor != 0) {
        throw file.error("unknown .npy version {}.{}; lusolve reads 1.0 to 3.0", major, minor);
    }
    const Index begin = length_offset + (major == 1 ? 2 : 4);
    Index length = 0;
    for (Index at = begin - 1; at >= length_offset; --at) length = length * 256 + byte_at(at);
    if (length > max_dictionary_bytes) {
        throw file.error("the .npy header of {} bytes is longer than the limit of {}", length,
                         format_bytes(max_dictionary_bytes));
    }
    require(begin + length);
    return {begin, begin + length};
}

MatrixHeader matrix_of(const InputFile& file, const Dictionary& dictionary) {
    const std::vector<Index>& shape = dictionary.shape;
    const ScalarType type = dictionary.dtype.natural_type();
    if (shape.size() == 1) return {shape[0], 1, type, true};
    if (shape.size() == 2) return {shape[0], shape[1], type, false};
    throw file.error("the array has {} dimensions; lusolve reads 1-D and 2-D arrays", shape.size());
}

void check_length(const InputFile& file, const StoredArray& header) {
    const Index rows = header.matrix.rows;
    const Index cols = header.matrix.cols;
    const Index found = file.size() - header.data_offset;
    const std::string array =
        fmt::format("a {} x {} array of {}", rows, cols, header.dtype.descr());
    if (cols > 0 && rows > std::numeric_limits<Index>::max() / header.dtype.size / cols) {
        const double bytes = static_cast<double>(rows) * static_cast<double>(cols) *
                             static_cast<double>(header.dtype.size);
        throw file.error("the shape is too large: {} needs {}, but {} bytes follow the header",
                         array, format_bytes(bytes), found);
    }
    const Index needed = rows * cols * header.dtype.size;
    if (found != needed) {
        throw file.error("{}: {} needs {} bytes, but {} follow the header",
                         found < needed ? "truncated" : "extra data", array, needed, found);
    }
}

}  // namespace

StoredArray read_npy_header(const InputFile& file) {
    const Range place = locate_dictionary(file);
    const std::string text = file.head(place.end).substr(place.begin);
    const Dictionary dictionary = DictionaryParser(file, text).parse();
    const MatrixHeader matrix = matrix_of(file, dictionary);

    // A single column is the same in both orders, and needs no transposition.
    const bool row_major = !dictionary.fortran_order && matrix.cols > 1;
    const StoredArray header{matrix, dictionary.dtype, row_major, place.end};
    check_length(file, header);
    return header;
}

std::string format_npy_header(const MatrixHeader& matrix) {
    const NpyDtype dtype = NpyDtype::of(matrix.type);
    const std::string shape = matrix.is_vector ? fmt::format("({},)", matrix.rows)
                                               : fmt::format("({}, {})", matrix.rows, matrix.cols);
    const std::string dictionary = fmt::format(
        "{{'descr': '{}', 'fortran_order': True, 'shape': {}, }}", dtype.descr(), shape);

    // Version 1.0. Spaces and a newline pad it so that the numbers begin at a multiple of 64.
    constexpr Index begin = length_offset + 2;
    const Index length = round_up(begin + std::ssize(dictionary) + 1, 64) - begin;
    std::string bytes(npy_magic);
    bytes += {1, 0, static_cast<char>(length % 256), static_cast<char>(length / 256)};
    return bytes + fmt::format("{:<{}}\n", dictionary, length - 1);
}

}  // namespace lusolve
