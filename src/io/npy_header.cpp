#include "io/npy_header.hpp"

#include <charconv>
#include <vector>

#include <fmt/ranges.h>

#include "io/formats.hpp"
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
        const auto unreadable = [&](std::string_view what) {
            return UnreadableDtype(file_.error("cannot read {}; {}", what, readable_dtypes));
        };
        if (accept("[")) throw unreadable("a structured array");
        const std::string_view descr = take_string();
        if (const auto dtype = NpyDtype::parse(descr)) return *dtype;
        throw unreadable(descr == "|O" ? "an object array" : "the dtype " + excerpt(descr));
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

/// The bytes that hold the dictionary, in a file of `size` bytes that begins with `head`.
Range locate_dictionary(const InputFile& file, std::string_view head, Index size) {
    if (!head.starts_with(npy_magic)) {
        throw file.error("not a .npy file: it begins with {}", excerpt(head));
    }
    const auto require = [&](Index bytes) {
        if (size >= bytes) return;
        throw file.error("truncated: the file ends within its header, after {} bytes", size);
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

/// Returns the number of entries.
Index check_length(const InputFile& file, const Dictionary& dictionary, Index found) {
    const std::string array = fmt::format("a {} array of {}", fmt::join(dictionary.shape, " x "),
                                          dictionary.dtype.descr());
    const std::optional<Index> entries = count_entries(dictionary.shape);
    if (!entries) {
        throw file.error("the shape is too large: it is {}, and {} bytes follow the header", array,
                         found);
    }
    const Index needed = *entries * dictionary.dtype.size;
    if (found != needed) {
        throw file.error("{}: {} needs {} bytes, but {} follow the header",
                         found < needed ? "truncated" : "extra data", array, needed, found);
    }
    return *entries;
}

}  // namespace

NpyArray read_npy_header(const InputFile& file, const std::shared_ptr<Bytes>& bytes, Range place) {
    const Index start = place.begin;
    const std::string head = bytes->text_at({start, start + std::min<Index>(place.size(), 12)});
    const Range within = locate_dictionary(file, head, place.size());
    const std::string text = bytes->text_at({start + within.begin, start + within.end});
    const Dictionary dictionary = DictionaryParser(file, text).parse();
    const Index count = check_length(file, dictionary, place.size() - within.end);
    return {dictionary.shape,
            dictionary.fortran_order ? StorageOrder::fortran : StorageOrder::c,
            {bytes, dictionary.dtype, start + within.end, count}};
}

ArrayReader NpyArray::reader(const InputFile& file, std::string_view selector) const {
    const Slice slice = choose_slice(file.label(), shape, selector, Stacked::first);
    return {file, locate_slice(shape, order, entries.dtype, slice), std::vector{entries}};
}

bool is_npy(const Probe& probe) {
    return probe.head.starts_with(npy_magic);
}

MatrixFile open_npy(const Probe& probe) {
    const InputFile& file = probe.file;
    return read_npy_header(file, plain_bytes(file), {0, file.size()})
        .reader(file, probe.path.slice);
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
