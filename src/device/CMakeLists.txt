lusolve_library(device
  SOURCES memory.cpp timeline.cpp
          host/blas_memory.cpp host/host_device.cpp host/host_kernels.cpp host/host_memory.cpp
          host/host_queue.cpp
  USES lusolve_grid PkgConfig::OpenBLAS)

if(LUSOLVE_HAS_CUDA)
  add_subdirectory(cuda)
endif()
