lusolve_library(comm
  SOURCES
    arrangement.cpp backend.cpp cards.cpp defaults.cpp device_matrix.cpp engine.cpp
    host_array.cpp placement.cpp
    channel/mpi_channel.cpp
    protocol/ballot.cpp protocol/control.cpp protocol/entry.cpp protocol/finalize_barrier.cpp
    protocol/last_resort.cpp protocol/liveness.cpp protocol/mailbox.cpp protocol/mpi_quirks.cpp
    protocol/retirement.cpp protocol/signature.cpp protocol/team.cpp protocol/transport.cpp
    redistribute/crew.cpp redistribute/redistributor.cpp redistribute/routes.cpp
    redistribute/shared_outbox.cpp redistribute/spread.cpp
  USES lusolve_device MPI::MPI_CXX Threads::Threads)

if(LUSOLVE_HAS_CUDA)
  target_sources(lusolve_comm PRIVATE cuda/callers_gpu.cpp cuda/cuda_backend.cpp cuda/nccl_channel.cpp)
  target_link_libraries(lusolve_comm PRIVATE lusolve_cuda lusolve::nccl)
  string(REPLACE ";" " " built_for "${LUSOLVE_CUDA_ARCHITECTURES}")
  target_compile_definitions(lusolve_comm PRIVATE LUSOLVE_CUDA_ARCHITECTURES="${built_for}")
else()
  target_sources(lusolve_comm PRIVATE no_cuda.cpp)
endif()
