lusolve_library(comm
  SOURCES backend.cpp ballot.cpp control.cpp crew.cpp defaults.cpp device_matrix.cpp engine.cpp
          entry.cpp last_resort.cpp liveness.cpp mailbox.cpp mpi_channel.cpp placement.cpp
          redistributor.cpp routes.cpp shared_outbox.cpp signature.cpp spread.cpp team.cpp
          transport.cpp
  USES lusolve_device MPI::MPI_CXX Threads::Threads)

if(LUSOLVE_HAS_CUDA)
  target_sources(lusolve_comm PRIVATE cuda/callers_gpu.cpp cuda/cuda_backend.cpp cuda/nccl_channel.cpp)
  target_link_libraries(lusolve_comm PRIVATE lusolve_cuda lusolve::nccl)
else()
  target_sources(lusolve_comm PRIVATE no_cuda.cpp)
endif()
