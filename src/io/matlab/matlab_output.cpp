#include "io/matlab/matlab_output.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <initializer_list>

#include "io/dataset.hpp"
#include "io/matlab/level5.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

template <class Word>
std::string native_words(std::initializer_list<Index> values) {
    std::string bytes;
    for (const Index value : values) {
        const auto word = static_cast<Word>(value);
        bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    return bytes;
}

std::string matlab_header(std::string_view version, Index code) {
    return fmt::format("{:<116}", fmt::format("MATLAB {} MAT-file, written by lusolve", version)) +
           std::string(8, '\0') + native_words<std::uint16_t>({code, 'M' * 0x100 + 'I'});
}

bool is_matlab_name(std::string_view name) {
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return !name.empty() && name.size() <= 63 && std::ranges::all_of(name, is_word) &&
           std::isalpha(name.front()) != 0;
}

std::vector<Member> older_variables(const std::filesystem::path& name) {
    std::error_code absent;
    if (std::filesystem::file_size(name, absent) == 0 || absent) return {};
    const InputFile file(name);
    if (level5::has_header(file.head(KiB))) return level5::variables_in(file);
    if (holds_hdf5(file)) return members_of_hdf5(name);
    throw file.error("cannot write: what this file holds would be lost; choose another file");
}

}  // namespace

std::string matlab_name(const MatrixPath& path) {
    return path.names_dataset() ? std::string(path.member()) : "X";
}

void check_matlab_place(const MatrixPath& path) {
    if (!path.names_dataset()) return;
    if (!is_matlab_name(path.member())) {
        throw failure(Status::invalid_input,
                      "{}: MATLAB's names are a letter and up to 62 letters, digits or underscores",
                      path.text());
    }
    for (const Member& older : older_variables(path.file)) {
        if (older.name == path.member() || older.name == path.dataset) continue;
        throw failure(Status::invalid_input,
                      "{}: cannot write: a .mat file is replaced as a whole, and {} in it would be "
                      "lost; choose another file",
                      path.text(), excerpt(older.name));
    }
}

bool fits_matlab_5(const MatrixHeader& matrix) {
    const double bytes =
        double(matrix.rows) * double(matrix.cols) * double(NpyDtype::of(matrix.type).size);
    return bytes < double(2 * GiB - KiB) && std::max(matrix.rows, matrix.cols) < 2 * GiB;
}

EntryPlace begin_matlab_5(AtomicFile& file, const MatrixPath& path, const MatrixHeader& matrix) {
    using namespace level5;
    const auto words = native_words<std::uint32_t>;
    const bool is_single = holds_single(matrix.type);
    const Index planes = holds_complex(matrix.type) ? 2 : 1;
    const Index flags = (is_single ? single_class : double_class) + (planes - 1) * complex_flag;
    std::string name = matlab_name(path);
    std::string description = words({uint32_type, 8, flags, 0, int32_type, 8, matrix.rows,
                                     matrix.cols, int8_type, std::ssize(name)});
    name.resize(round_up(std::ssize(name), tag_bytes));
    description += name;

    const Index data_bytes = matrix.rows * matrix.cols * (is_single ? 4 : 8);
    const Index plane_bytes = tag_bytes + round_up(data_bytes, tag_bytes);
    const std::string tag = words({is_single ? single_type : double_type, data_bytes});
    const std::string start = matlab_header("5.0", 0x100) +
                              words({matrix_type, std::ssize(description) + planes * plane_bytes}) +
                              description;
    EntryPlace place{.offset = std::ssize(start) + tag_bytes,
                     .file_bytes = std::ssize(start) + planes * plane_bytes};
    file.resize(place.file_bytes);  // which pads the planes
    file.write(start + tag);
    if (planes == 2) {
        place.imaginary_offset = place.offset + plane_bytes;
        file.seek(place.imaginary_offset - tag_bytes);
        file.write(tag);
    }
    return place;
}

EntryPlace begin_matlab_73(AtomicFile& file, const MatrixPath& path, const MatrixHeader& matrix) {
    const Index offset = place_matlab_variable(path, matlab_name(path), file.hidden_path(), matrix);
    file.write(matlab_header("7.3", 0x200));
    return {.offset = offset};
}

}  // namespace lusolve
