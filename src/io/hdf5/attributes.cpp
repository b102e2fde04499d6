#include "io/hdf5/attributes.hpp"

#include <algorithm>
#include <memory>

#include "io/text.hpp"

namespace lusolve::hdf5 {
namespace {

constexpr const char* order_attribute = "lusolve_order";

/// Every variable of a -v7.3 file has it. A dataset that was added by other means does not.
constexpr const char* matlab_class = "MATLAB_class";

bool has(const Library& library, hid_t dataset, const char* name) {
    return library.check(H5Aexists(dataset, name)) > 0;
}

/// Without padding. Empty unless the attribute is one string, of fixed or variable length.
std::string text_of(const Library& library, hid_t dataset, const char* name) {
    const Id attribute = library.own(H5Aopen(dataset, name, H5P_DEFAULT));
    const Id type = library.own(H5Aget_type(attribute));
    const Id space = library.own(H5Aget_space(attribute));
    if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(space) != 1) return "";
    if (H5Tis_variable_str(type) > 0) {
        char* letters = nullptr;
        library.check(H5Aread(attribute, type, static_cast<void*>(&letters)));
        const std::unique_ptr<char, herr_t (*)(void*)> text(letters, H5free_memory);
        return std::string(trim(text ? text.get() : ""));
    }
    std::string text(H5Tget_size(type), '\0');
    library.check(H5Aread(attribute, type, text.data()));
    return std::string(trim(text.substr(0, text.find('\0'))));
}

bool is_numeric_class(std::string_view name) {
    return name == "double" || name == "single" || name == "logical" || name.starts_with("int") ||
           name.starts_with("uint");
}

}  // namespace

void read_order(const Library& library, hid_t dataset, MatrixHeader& matrix) {
    if (has(library, dataset, order_attribute)) {
        const std::string text = text_of(library, dataset, order_attribute);
        for (const auto& [name, order] : storage_orders) {
            if (name == lowercase(text)) matrix.order = order;
        }
        if (matrix.order) return;
        throw library.error("its attribute {} must be the text 'c' or 'fortran'", order_attribute);
    }
    if (has(library, dataset, matlab_class)) {
        matrix.order = StorageOrder::fortran;
        matrix.writer = matlab;
    }
}

void write_order(const Library& library, hid_t dataset, StorageOrder order) {
    const std::string_view text = name_of(order);
    const Id type = library.own(H5Tcopy(H5T_C_S1));
    library.check(H5Tset_size(type, text.size()));
    library.check(H5Tset_strpad(type, H5T_STR_NULLPAD));
    const Id space = library.own(H5Screate(H5S_SCALAR));
    const Id attribute =
        library.own(H5Acreate2(dataset, order_attribute, type, space, H5P_DEFAULT, H5P_DEFAULT));
    library.check(H5Awrite(attribute, type, text.data()));
}

void require_literal_numbers(const Library& library, hid_t dataset) {
    if (has(library, dataset, "scale_factor") || has(library, dataset, "add_offset")) {
        throw library.error(
            "its numbers are packed, with netCDF's scale_factor or add_offset; save them unpacked");
    }
    if (!has(library, dataset, matlab_class)) return;
    if (has(library, dataset, "MATLAB_empty")) {  // then it holds the sizes
        throw library.error("this MATLAB array is empty");
    }
    if (const std::string kind = text_of(library, dataset, matlab_class); !is_numeric_class(kind)) {
        throw library.error("this is a MATLAB {}, not an array of numbers", excerpt(kind));
    }
}

}  // namespace lusolve::hdf5
