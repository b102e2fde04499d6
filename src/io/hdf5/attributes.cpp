#include "io/hdf5/attributes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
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

/// Empty unless there is such an attribute, and it holds a few numbers.
std::vector<double> numbers_in(const Library& library, hid_t object, const char* name) {
    if (!has(library, object, name)) return {};
    const Id attribute = library.own(H5Aopen(object, name, H5P_DEFAULT));
    const H5T_class_t kind = H5Tget_class(library.own(H5Aget_type(attribute)));
    const hssize_t count = H5Sget_simple_extent_npoints(library.own(H5Aget_space(attribute)));
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) || count < 1 || count > 64) {
        return {};
    }
    std::vector<double> numbers(count);
    library.check(H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()));
    return numbers;
}

/// Empty if there is no such attribute. Throws unless it is one finite number.
std::optional<double> number_in(const Library& library, hid_t object, const char* name) {
    if (!has(library, object, name)) return std::nullopt;
    const std::vector<double> numbers = numbers_in(library, object, name);
    if (numbers.size() == 1 && std::isfinite(numbers.front())) return numbers.front();
    throw library.error("its attribute {} must be one finite number", name);
}

void write_text(const Library& library, hid_t dataset, const char* name, std::string_view text,
                H5T_str_t padding) {
    const Id type = library.own(H5Tcopy(H5T_C_S1));
    library.check(H5Tset_size(type, text.size()));
    library.check(H5Tset_strpad(type, padding));
    const Id space = library.own(H5Screate(H5S_SCALAR));
    const Id attribute =
        library.own(H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    library.check(H5Awrite(attribute, type, text.data()));
}

/// What netCDF leaves in the entries of a variable without a _FillValue that were never written.
/// It does not count those of single bytes as absent.
std::optional<double> default_fill(const Library& library, hid_t dataset, hid_t creation) {
    constexpr std::array netcdf_fills{9.969209968386869e36, -32767.0, 65535.0, -2147483647.0,
                                      4294967295.0,         -0x1p63,  0x1p64};
    H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
    library.check(H5Pfill_value_defined(creation, &status));
    if (status != H5D_FILL_VALUE_USER_DEFINED || !has(library, dataset, "DIMENSION_LIST")) {
        return {};
    }
    double fill = 0;
    library.check(H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill));
    return std::ranges::count(netcdf_fills, fill) > 0 ? std::optional(fill) : std::nullopt;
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
    write_text(library, dataset, order_attribute, name_of(order), H5T_STR_NULLPAD);
}

void write_matlab_class(const Library& library, hid_t dataset, ScalarType type) {
    // Marked as terminated though it is not, as MATLAB has it. Otherwise readers drop a letter.
    write_text(library, dataset, matlab_class, holds_single(type) ? "single" : "double",
               H5T_STR_NULLTERM);
}

bool is_from_matlab(const Library& library, hid_t dataset) {
    return has(library, dataset, matlab_class);
}

std::optional<Index> matlab_sparse_rows(const Library& library, hid_t group) {
    const std::optional<double> rows = number_in(library, group, "MATLAB_sparse");
    return rows ? std::optional(Index(std::clamp(*rows, -1.0, 0x1p62))) : std::nullopt;
}

std::string kind_of(const Library& library, hid_t dataset) {
    if (is_from_matlab(library, dataset)) {
        if (has(library, dataset, "MATLAB_empty")) return "empty";
        const std::string name = text_of(library, dataset, matlab_class);
        return is_numeric_class(name) ? "" : "MATLAB " + name;
    }
    if (has(library, dataset, "CLASS") && text_of(library, dataset, "CLASS") == "DIMENSION_SCALE") {
        return "an axis";
    }
    return H5Tget_class(library.own(H5Dget_type(dataset))) == H5T_STRING ? "text" : "";
}

bool has_axis_of_parts(const Library& library, hid_t dataset) {
    const std::vector<double> flag = numbers_in(library, dataset, "complex");
    return flag.size() == 1 && flag.front() != 0;
}

Packing read_packing(const Library& library, hid_t dataset, hid_t creation, NpyDtype dtype) {
    Packing packing{number_in(library, dataset, "scale_factor").value_or(1),
                    number_in(library, dataset, "add_offset").value_or(0)};
    if (dtype.kind == 'c') {
        if (!packing.scales()) return {};
        throw library.error("complex numbers with scale_factor or add_offset have no one meaning");
    }
    if (dtype.kind == 'i' && has(library, dataset, "_Unsigned") &&
        lowercase(text_of(library, dataset, "_Unsigned")) == "true") {
        throw library.error("its signed integers are marked _Unsigned; save them as unsigned ones");
    }
    packing.missing = numbers_in(library, dataset, "_FillValue");
    if (packing.missing.empty()) {
        if (const auto fill = default_fill(library, dataset, creation)) packing.missing = {*fill};
    }
    for (const double value : numbers_in(library, dataset, "missing_value")) {
        packing.missing.push_back(dtype == NpyDtype::of<float>() ? float(value) : value);
    }
    std::erase_if(packing.missing, [](double value) { return std::isnan(value); });  // as any NaN
    return packing;
}

void require_matlab_numbers(const Library& library, hid_t dataset) {
    if (!has(library, dataset, matlab_class)) return;
    if (has(library, dataset, "MATLAB_empty")) {  // then it holds the sizes
        throw library.error("this MATLAB array is empty");
    }
    if (const std::string kind = text_of(library, dataset, matlab_class); !is_numeric_class(kind)) {
        throw library.error("this is a MATLAB {}, not an array of numbers", excerpt(kind));
    }
}

}  // namespace lusolve::hdf5
