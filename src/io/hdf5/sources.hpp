#pragma once

#include <filesystem>
#include <vector>

#include "io/dataset.hpp"
#include "io/hdf5/library.hpp"

namespace lusolve::hdf5 {

/// The file that an object lies in, to which an external link may have led.
std::filesystem::path home_of(const Library& library, hid_t object);

/// Whether a dataset has entries, of which none was ever written.
bool is_unwritten(const Library& library, hid_t dataset);

/// Those of a dataset, and theirs in turn.
std::vector<DatasetSource> sources_of(const Library& library, hid_t dataset);

}  // namespace lusolve::hdf5
