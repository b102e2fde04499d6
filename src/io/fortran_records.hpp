#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "io/bytes.hpp"

/// The framing of Fortran's sequential unformatted files. A record lies between two markers that
/// give its length. One past 2 GiB comes in pieces, all but the last of which begin with a
/// negative marker.
namespace lusolve {

struct Markers {
    Index size = 4;
    bool swapped = false;
};

/// Those of a file whose first record, or piece of one, lies between two that agree.
std::optional<Markers> find_markers(const InputFile& file);

/// Consecutive records of one length.
struct RecordRun {
    Index start = 0;  ///< In `Records::contents`.
    Index length = 0;
    Index count = 1;

    Index end() const { return start + length * count; }
};

struct Records {
    std::vector<RecordRun> runs;      ///< Without the empty records.
    std::shared_ptr<Bytes> contents;  ///< Of all the records, joined.
};

/// Throws unless the records make up the whole file.
Records read_records(const InputFile& file, Markers markers, const std::function<void()>& pulse);

}  // namespace lusolve
