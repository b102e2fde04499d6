#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/hints.hpp"
#include "io/matrix_file.hpp"
#include "io/matrix_path.hpp"

/// The table of input formats. A new one is a file with two functions, and a row in formats.cpp.
namespace lusolve {

/// A file whose format is being found out.
class Probe {
public:
    Probe(const MatrixPath& name, const Hints& given);

    /// The first bytes after gunzip and any byte order mark. Throws if the gzip is damaged.
    const std::string& text() const;

    /// Whether the name of the file has this lower-case ending, in any case.
    bool is_named(std::string_view ending) const;

    /// Whether it could be bare numbers. Those may begin with any few bytes, gzip's two included.
    bool may_be_binary() const;

    const MatrixPath& path;
    const Hints& hints;
    InputFile file;
    std::string head;  ///< The first bytes as they are.

private:
    mutable std::optional<std::string> text_;
};

struct InputFormat {
    std::string_view name;     ///< As messages and docs/formats.md have it.
    std::string_view endings;  ///< The usual ones, each with a space after it.
    bool has_members;          ///< Whether it takes `file:name`.
    bool has_slices;           ///< Whether it takes `file[3]`.
    bool (*recognizes)(const Probe&);
    MatrixFile (*open)(const Probe&);
};

/// A file has the first format that recognizes it.
std::span<const InputFormat> input_formats();

/// "NumPy .npy, HDF5, ..."
std::string names_of_input_formats();

/// The first whose usual ending the name has, in any letter case. Null if there is none.
const InputFormat* format_by_ending(std::string_view name);

bool is_npy(const Probe&);
MatrixFile open_npy(const Probe&);

bool is_hdf5(const Probe&);
MatrixFile open_hdf5(const Probe&);

bool is_matlab(const Probe&);
MatrixFile open_matlab(const Probe&);

bool is_npz(const Probe&);
MatrixFile open_npz(const Probe&);

bool is_fortran(const Probe&);
MatrixFile open_fortran(const Probe&);

bool is_raw(const Probe&);
MatrixFile open_raw(const Probe&);

bool is_matrix_market(const Probe&);
MatrixFile open_matrix_market(const Probe&);

bool is_octave_text(const Probe&);
MatrixFile open_octave_text(const Probe&);

bool is_table(const Probe&);
MatrixFile open_table(const Probe&);

}  // namespace lusolve
