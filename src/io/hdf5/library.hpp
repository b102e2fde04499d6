#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <hdf5.h>

#include "grid/error.hpp"
#include "io/npy_dtype.hpp"

namespace lusolve::hdf5 {

/// Owns an identifier of any kind.
class Id {
public:
    explicit Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
    Id(Id&& other) noexcept : id_(other.release()) {}
    Id& operator=(Id&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Id();

    operator hid_t() const { return id_; }
    bool is_valid() const { return id_ >= 0; }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_;
};

/// A turn at the library, which most builds let only one thread into. During it HDF5 prints
/// nothing; afterwards it does as the program that calls lusolve has told it.
class Turn {
public:
    Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

private:
    std::unique_lock<std::recursive_mutex> lock_;
    H5E_auto2_t print_ = nullptr;
    void* stream_ = nullptr;
};

/// A turn in which failures become errors that read "subject: cannot `action`: cause".
class Library {
public:
    Library(std::string subject, std::string_view action);

    /// Passes a result of HDF5 on, or throws if it stands for a failure.
    template <class Result>
    Result check(Result result) const {
        if (result < 0) throw_last_failure();
        return result;
    }

    Id own(hid_t id) const { return Id(check(id)); }

    /// An `invalid_input` error that reads "subject: cause".
    template <class... Values>
    Error error(fmt::format_string<Values...> cause, Values&&... values) const {
        return failure(Status::invalid_input, "{}: {}", subject_,
                       fmt::format(cause, std::forward<Values>(values)...));
    }

    /// After a call that failed: throws if the cause is a part of the format that came later than
    /// this HDF5.
    void refuse_newer_format() const;

    Id open(const std::filesystem::path& file, unsigned mode) const;

    /// The type of `dtype` in memory. A complex one is a compound of two members with these names.
    Id memory_type(NpyDtype dtype, const std::string& real = "r",
                   const std::string& imag = "i") const;

private:
    [[noreturn]] void throw_last_failure() const;

    Turn turn_;
    std::string subject_;
    std::string_view action_;
};

}  // namespace lusolve::hdf5
