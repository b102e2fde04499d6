#include "io/matrix_path.hpp"

#include "io/formats.hpp"
#include "io/text.hpp"

namespace lusolve {
namespace {

bool is_there(const std::string& name) {
    std::error_code absent;
    return std::filesystem::exists(name, absent);
}

std::size_t find_slice(const std::string& name) {
    if (!name.ends_with(']') || is_there(name)) return std::string::npos;
    const std::size_t at = name.find_last_not_of("0123456789:,- ", name.size() - 2);
    return at != std::string::npos && at > 0 && name[at] == '[' ? at : std::string::npos;
}

std::size_t find_dataset_colon(const std::string& name) {
    if (is_there(name)) return std::string::npos;
    std::error_code absent;
    for (auto at = name.find(':', 1); at != std::string::npos; at = name.find(':', at + 1)) {
        const std::string file = name.substr(0, at);
        if (name[at + 1] == '/') {
            if (std::filesystem::is_directory(file + ':', absent)) continue;
            return at;
        }
        const InputFormat* format = format_by_ending(file);
        if (format != nullptr && format->has_members) return at;

        // "run:1.npy" and "run:1/report" are files to be written, even beside one called "run".
        const bool is_bare = name.find_first_of("./", at) == std::string::npos;
        if (is_bare && std::filesystem::is_regular_file(file, absent)) return at;
    }
    return std::string::npos;
}

}  // namespace

MatrixPath::MatrixPath(const std::filesystem::path& name) {
    const std::string array = name.native().substr(0, find_slice(name.native()));
    slice = name.native().substr(array.size());
    const std::size_t colon = find_dataset_colon(array);
    file = array.substr(0, colon);
    if (colon == std::string::npos) return;

    // Not lexically_normal: to HDF5, ".." is a name like any other.
    for (const auto& part : std::filesystem::path(array.substr(colon + 1)).relative_path()) {
        if (!part.empty() && part != ".") dataset += "/" + part.string();
    }
    if (dataset.empty()) dataset = "/";
    has_slash_ = array[colon + 1] == '/';
}

std::string MatrixPath::resolved() const {
    std::error_code unknown;  // a path that cannot be resolved fails where it is used
    const std::filesystem::path real =
        std::filesystem::weakly_canonical(std::filesystem::absolute(file, unknown), unknown);
    const std::string name = unknown ? file : real;
    const bool is_whole = !names_dataset() || lowercase(file.native()).ends_with(".mat");
    return is_whole ? name : name + ":" + dataset;
}

std::string MatrixPath::text() const {
    if (!names_dataset()) return file.string() + slice;
    return file.string() + ":" + dataset.substr(has_slash_ ? 0 : 1) + slice;
}

bool has_hdf5_name(const std::filesystem::path& file) {
    const std::string name = lowercase(file.string());
    return name.ends_with(".h5") || name.ends_with(".hdf5");
}

}  // namespace lusolve
