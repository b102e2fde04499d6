#pragma once

#include "comm/engine.hpp"
#include "io/array_reader.hpp"
#include "io/pacemaker.hpp"

namespace lusolve {

/// Collective, for bodies. Fills `slab` with this rank's rows of some of its local columns.
///
/// The ranks that hold parts of the same lines of the file (a process column, or a process row if
/// it is row-major) each read whole lines, a few MiB at a time, and trade the parts. So no byte is
/// read twice and no read is short, which is what parallel file systems are fast at.
template <class T>
void read_array(Engine& engine, const ArrayReader& reader, const Layout& whole, Range columns,
                View<T> slab, const ReadProgress& progress);

}  // namespace lusolve
