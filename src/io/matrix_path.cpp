#include "io/matrix_path.hpp"

#include "io/text.hpp"

namespace lusolve {
namespace {

std::size_t find_dataset_colon(const std::string& name) {
    std::error_code absent;
    if (std::filesystem::exists(name, absent)) return std::string::npos;
    for (auto at = name.find(':', 1); at != std::string::npos; at = name.find(':', at + 1)) {
        const bool ends_part = name[at + 1] == '/';
        if (ends_part && std::filesystem::is_directory(name.substr(0, at + 1), absent)) continue;
        if (ends_part || has_hdf5_name(name.substr(0, at))) return at;
    }
    return std::string::npos;
}

}  // namespace

MatrixPath::MatrixPath(const std::filesystem::path& name) {
    const std::size_t colon = find_dataset_colon(name.native());
    file = name.native().substr(0, colon);
    if (colon == std::string::npos) return;

    // Not lexically_normal: to HDF5, ".." is a name like any other.
    for (const auto& part :
         std::filesystem::path(name.native().substr(colon + 1)).relative_path()) {
        if (!part.empty() && part != ".") dataset += "/" + part.string();
    }
    if (dataset.empty()) dataset = "/";
}

std::string MatrixPath::resolved() const {
    std::error_code unknown;  // a path that cannot be resolved fails where it is used
    MatrixPath real = *this;
    real.file =
        std::filesystem::weakly_canonical(std::filesystem::absolute(file, unknown), unknown);
    return unknown ? text() : real.text();
}

bool has_hdf5_name(const std::filesystem::path& file) {
    const std::string name = lowercase(file.string());
    return name.ends_with(".h5") || name.ends_with(".hdf5");
}

}  // namespace lusolve
