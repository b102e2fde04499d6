#include "io/formats.hpp"

#include <algorithm>
#include <array>

#include "io/factor_header.hpp"
#include "io/line_reader.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr auto known_formats = std::to_array<InputFormat>({
    {"NumPy .npy", ".npy ", false, true, is_npy, open_npy},
    {"HDF5", ".h5 .hdf5 .nc .jld2 .jld ", true, true, is_hdf5, open_hdf5},
    {"MATLAB .mat", ".mat ", true, true, is_matlab, open_matlab},
    {"NumPy .npz", ".npz ", true, true, is_npz, open_npz},
    {"Fortran records", "", true, false, is_fortran, open_fortran},
    {"raw binary", ".bin .raw ", false, false, is_raw, open_raw},
    {"Matrix Market", ".mtx .mtx.gz ", false, false, is_matrix_market, open_matrix_market},
    {"Octave text", "", true, false, is_octave_text, open_octave_text},
    {"CSV or text", ".csv .tsv .txt ", false, true, is_table, open_table},
});

/// A constant such as 1.1 or 0.3 has no control character among its bytes either.
bool looks_like_text(std::string_view head) {
    const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
    return !has_control_characters(head) && head.find_first_of("\n\r ,") != std::string::npos &&
           4 * std::ranges::count_if(head, is_ascii) > 3 * std::ssize(head);
}

}  // namespace

Probe::Probe(const MatrixPath& name, const Hints& given)
    : path(name),
      hints(given),
      file(InputFile(name.file).called(name.text())),
      head(file.head(4 * KiB)) {}

const std::string& Probe::text() const {
    if (!text_) text_ = LineReader(file).peek();
    return *text_;
}

bool Probe::is_named(std::string_view ending) const {
    return lowercase(file.name()).ends_with(ending);
}

bool Probe::may_be_binary() const {
    return !is_named(".mtx") && !is_named(".gz") && !is_named(".npz") && !is_named(".csv") &&
           !head.starts_with(factor_magic) && !looks_like_text(head);
}

std::span<const InputFormat> input_formats() {
    return known_formats;
}

std::string names_of_input_formats() {
    std::string names;
    for (const InputFormat& format : known_formats) {
        names.append(names.empty() ? "" : ", ").append(format.name);
    }
    return names;
}

const InputFormat* format_by_ending(std::string_view name) {
    const std::string lower = lowercase(name);
    for (const InputFormat& format : known_formats) {
        for (std::string_view endings = format.endings; !trim(endings).empty();) {
            if (lower.ends_with(take_word(endings))) return &format;
        }
    }
    return nullptr;
}

}  // namespace lusolve
