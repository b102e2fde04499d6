#include "io/hdf5/library.hpp"

#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstdlib>

#include "io/dataset.hpp"

namespace lusolve {

bool has_hdf5() {
    return true;
}

// HDF5's locks fail on many cluster file systems. Only this variable turns them off for the sources
// of a virtual dataset too, and HDF5 reads a source that it fails to open as zeros.
void prepare_hdf5() {
    ::setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);  // NOLINT(concurrency-mt-unsafe)
    H5dont_atexit();  // its clean-up crashes on a file that a full disk kept from closing
}

namespace hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
    static std::recursive_mutex mutex;
    return mutex;
}

/// The description of the innermost failure.
std::string first_cause() {
    std::string cause = "HDF5 gives no reason";
    const auto take = [](unsigned, const H5E_error2_t* entry, void* text) -> herr_t {
        if (entry->desc != nullptr) *static_cast<std::string*>(text) = entry->desc;
        return 1;  // stop
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take, &cause);
    return cause;
}

/// HDF5 tells of a failed system call only within a long description. 0 if there is none.
int errno_in(std::string_view cause) {
    constexpr std::string_view label = "errno = ";
    const std::size_t at = cause.find(label);
    int code = 0;
    if (at != std::string_view::npos) {
        std::from_chars(cause.data() + at + label.size(), cause.data() + cause.size(), code);
    }
    return code;
}

hid_t native_type(char kind, Index size) {
    const std::array with_sign{H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32,
                               H5T_NATIVE_INT64};
    const std::array without{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32,
                             H5T_NATIVE_UINT64};
    if (kind == 'f') return size == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    return (kind == 'i' ? with_sign : without).at(std::countr_zero(std::size_t(size)));
}

}  // namespace

Turn::Turn() : lock_(library_mutex()) {
    H5Eget_auto2(H5E_DEFAULT, &print_, &stream_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Turn::~Turn() {
    H5Eset_auto2(H5E_DEFAULT, print_, stream_);
}

Id::~Id() {
    if (!is_valid()) return;
    const Turn turn;
    H5Idec_ref(id_);
}

Library::Library(std::string subject, std::string_view action)
    : subject_(std::move(subject)), action_(action) {}

Id Library::open(const std::filesystem::path& file, unsigned mode) const {
    const hid_t id = H5Fopen(file.c_str(), mode, H5P_DEFAULT);
    if (id < 0 && first_cause() == "file signature not found") throw error("not an HDF5 file");
    return own(id);
}

Id Library::memory_type(NpyDtype dtype, const std::string& real, const std::string& imag) const {
    if (dtype.kind != 'c') return own(H5Tcopy(native_type(dtype.kind, dtype.size)));
    const hid_t part = native_type('f', dtype.size / 2);
    Id pair = own(H5Tcreate(H5T_COMPOUND, dtype.size));
    check(H5Tinsert(pair, real.c_str(), 0, part));
    check(H5Tinsert(pair, imag.c_str(), dtype.size / 2, part));
    return pair;
}

void Library::refuse_newer_format() const {
    const std::string cause = first_cause();
    const auto says = [&](std::string_view words) {
        return cause.find(words) != std::string::npos;
    };
    if (!says("bad version number") && !says("bad superblock version") &&
        !says("unknown datatype class")) {
        return;
    }
    throw error(
        "a newer HDF5 wrote it, and this build's {}.{}.{} is too old to read it ({}); build "
        "lusolve "
        "with a newer HDF5, or save it without libver='latest' and with complex numbers as a "
        "compound",
        H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, cause);
}

void Library::throw_last_failure() const {
    refuse_newer_format();
    const std::string cause = first_cause();
    const int code = errno_in(cause);
    const bool no_room = code == ENOSPC || code == EDQUOT || code == EFBIG;
    throw failure(no_room ? Status::resource : Status::invalid_input, "{}: cannot {}: {}", subject_,
                  action_, code != 0 ? describe_errno(code) : cause);
}

}  // namespace hdf5
}  // namespace lusolve
