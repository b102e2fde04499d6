#include "comm/backend.hpp"

#include "comm/channel/mpi_channel.hpp"
#include "device/host/blas_memory.hpp"
#include "device/host/host_device.hpp"

namespace lusolve {

Backend cpu_backend(const std::optional<Tuning>& tuning) {
    return {"cpu", "mpi",
            [tuning] {
                map_blas_buffer();
                return std::make_unique<HostDevice>(tuning.value_or(host_tuning()));
            },
            [](Team& team, const ProcessGrid& grid, Device&) {
                return std::make_unique<MpiChannel>(team, grid);
            }};
}

}  // namespace lusolve
