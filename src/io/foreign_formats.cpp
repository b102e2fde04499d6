#include "io/foreign_formats.hpp"

#include <algorithm>
#include <array>

#include "io/dataset.hpp"
#include "io/factor_header.hpp"
#include "io/npy_header.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

struct Signature {
    std::size_t offset;
    std::string_view bytes;
    std::string_view what;
    std::string_view advice;
};

constexpr std::string_view decompress = "decompress it first";
constexpr std::string_view advice_to_convert = "save the matrix as .npy or Matrix Market";
constexpr std::string_view reencode = "save it as ASCII or UTF-8";

constexpr std::array signatures{
    Signature{0, "PK\x03\x04", "an .npz or zip archive", "save the one array with numpy.save"},
    Signature{0, npy_magic, "a gzipped .npy file", decompress},
    Signature{0, factor_magic, "a file of saved factors, not a matrix",
              "give it to `lusolve solve --factors`"},
    Signature{257, "ustar", "a tar archive", "unpack it and name the .mtx file inside"},
    Signature{0, "BZh", "compressed with bzip2", decompress},
    Signature{0, "\xFD\x37zXZ", "compressed with xz", decompress},
    Signature{0, "\x28\xB5\x2F\xFD", "compressed with zstd", decompress},
    Signature{0, hdf5_magic, "a gzipped HDF5 file", decompress},
    Signature{0, "MATLAB ", "a MATLAB file", advice_to_convert},
    Signature{0, "\xFF\xFE", "UTF-16 text", reencode},
    Signature{0, "\xFE\xFF", "UTF-16 text", reencode},
};

}  // namespace

void refuse_foreign_format(const InputFile& file, std::string_view first_bytes) {
    if (trim(first_bytes).starts_with('%')) return;  // Matrix Market, whatever its comments hold

    for (const auto& [offset, bytes, what, advice] : signatures) {
        if (offset < first_bytes.size() && first_bytes.substr(offset).starts_with(bytes)) {
            throw file.error("unsupported format: this is {}; {}", what, advice);
        }
    }
    const auto is_control = [](char c) {
        return static_cast<unsigned char>(c) < ' ' && !is_space(c);
    };
    if (std::ranges::any_of(first_bytes, is_control)) {
        throw file.error(
            "unknown format: neither NumPy .npy, HDF5 nor Matrix Market; it begins with {}; if it "
            "is raw binary, give --shape and --type",
            excerpt(first_bytes.substr(0, 16)));
    }
}

void refuse_as_factors(const InputFile& file, std::string_view first_bytes) {
    const bool is_matrix = first_bytes.starts_with(npy_magic) ||
                           first_bytes.starts_with(hdf5_magic) ||
                           lowercase(first_bytes).find("%matrixmarket") != std::string::npos;
    if (is_matrix) {
        throw file.error(
            "this is a matrix, not saved factors; `lusolve factor A -o A.lu` makes those");
    }
    if (first_bytes.starts_with("\x1F\x8B")) {
        throw file.error("not a file of saved factors: it is gzipped; if it holds factors, {}",
                         decompress);
    }
    throw file.error("not a file of saved factors, or a damaged one: it begins with {}",
                     excerpt(first_bytes.substr(0, 16)));
}

}  // namespace lusolve
