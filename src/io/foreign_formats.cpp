#include "io/foreign_formats.hpp"

#include <algorithm>
#include <array>

#include "io/dataset.hpp"
#include "io/factor_header.hpp"
#include "io/npy_header.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

using namespace std::string_view_literals;

bool has_at(std::string_view bytes, std::size_t offset, std::string_view magic) {
    return offset < bytes.size() && bytes.substr(offset).starts_with(magic);
}

/// Its class number comes first: big-endian, in 32 or 64 bits.
bool is_petsc(std::string_view bytes) {
    if (bytes.starts_with("\0\0\0\0"sv)) bytes.remove_prefix(4);
    return bytes.starts_with("\0\x12\x7B\x50"sv) || bytes.starts_with("\0\x12\x7B\x4E"sv);
}

bool is_spreadsheet(std::string_view bytes) {
    const auto names = [&](std::string_view part) { return has_at(bytes, 30, part); };
    return bytes.starts_with("\xD0\xCF\x11\xE0") ||
           (bytes.starts_with("PK\x03\x04") &&
            std::ranges::any_of(
                std::array{"[Content_Types]"sv, "_rels/"sv, "docProps/"sv, "xl/"sv, "mimetype"sv},
                names));
}

/// Its third line begins with a type such as RUA, and its fourth with a Fortran format.
bool is_harwell_boeing(std::string_view bytes) {
    const auto skip_line = [&] { bytes.remove_prefix(bytes.find('\n') + 1); };
    if (std::ranges::count(bytes, '\n') < 3) return false;
    skip_line();
    skip_line();
    const std::string type = lowercase(bytes.substr(0, 4));
    skip_line();
    const auto is_among = [&](std::size_t k, std::string_view letters) {
        return k < type.size() && letters.find(type[k]) != std::string_view::npos;
    };
    return is_among(0, "rcpiq") && is_among(1, "suhzr") && is_among(2, "ae") && is_among(3, " ") &&
           trim(bytes).starts_with('(');
}

/// It has no magic, but begins with five small integers and a name.
bool is_matlab_4(std::string_view bytes) {
    return bytes.size() > 20 && has_at(bytes, 1, "\0\0\0"sv) && has_at(bytes, 13, "\0\0\0"sv) &&
           has_at(bytes, 17, "\0\0\0"sv) && bytes[16] > 1 && bytes[20] >= 'A' &&
           has_at(bytes, 19 + bytes[16], "\0"sv);
}

template <const std::string_view& Magic>
bool begins_with(std::string_view bytes) {
    return bytes.starts_with(Magic);
}

constexpr std::string_view decompress = "decompress it first";
constexpr std::string_view save_as_v7 = "save it with -v7";

using Head = std::string_view;

constexpr auto foreign_formats = std::to_array<ForeignFormat>({
    {is_spreadsheet, "an Excel or OpenDocument file", "save the sheet as CSV"},
    {is_petsc, "a PETSc binary file",
     "write it with PETSc's viewer in the format ascii_matrixmarket, or a vector as HDF5"},
    {is_harwell_boeing, "a Harwell-Boeing or Rutherford-Boeing file",
     "take the collection's Matrix Market file, or convert it with scipy.io.hb_read and mmwrite"},
    {[](Head h) {
         return h.starts_with("CDF\1") || h.starts_with("CDF\2") || h.starts_with("CDF\5");
     },
     "a classic netCDF file", "convert it with `nccopy -k nc4`"},
    {[](Head h) { return h.starts_with("Octave-1-"); }, "Octave's own binary format", save_as_v7},
    {is_matlab_4, "a MATLAB file of version 4", save_as_v7},
    {[](Head h) {
         return h.starts_with("MATLAB ") && h.substr(0, 20).find("MAT-file") != Head::npos;
     },
     "a truncated or gzipped MATLAB file", "copy it again, or decompress it first"},
    {begins_with<npy_magic>, "a gzipped .npy file", decompress},
    {begins_with<hdf5_magic>, "a gzipped HDF5 file", decompress},
    {begins_with<factor_magic>, "a file of saved factors, not a matrix",
     "give it to `lusolve solve --factors`"},
    {[](Head h) { return has_at(h, 257, "ustar") && has_control_characters(h); }, "a tar archive",
     "unpack it and name the .mtx file inside"},
    {[](Head h) { return h.starts_with("BZh"); }, "compressed with bzip2", decompress},
    {[](Head h) { return h.starts_with("\xFD\x37zXZ"); }, "compressed with xz", decompress},
    {[](Head h) { return h.starts_with("\x28\xB5\x2F\xFD"); }, "compressed with zstd", decompress},
    {[](Head h) { return h.starts_with("\xFF\xFE") || h.starts_with("\xFE\xFF"); }, "UTF-16 text",
     "save it as ASCII or UTF-8"},
});

}  // namespace

const ForeignFormat* find_foreign_format(std::string_view first_bytes) {
    const auto* const found = std::ranges::find_if(
        foreign_formats,
        [&](const ForeignFormat& format) { return format.recognizes(first_bytes); });
    return found == foreign_formats.end() ? nullptr : found;
}

void refuse_foreign_format(const InputFile& file, std::string_view first_bytes) {
    if (const ForeignFormat* format = find_foreign_format(first_bytes)) {
        throw file.error("unsupported format: this is {}; {}", format->what, format->advice);
    }
}

void refuse_as_factors(const InputFile& file, std::string_view first_bytes) {
    const bool is_matrix =
        first_bytes.starts_with(npy_magic) || first_bytes.starts_with(hdf5_magic) ||
        first_bytes.starts_with("MATLAB ") || first_bytes.starts_with("PK\x03\x04") ||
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
