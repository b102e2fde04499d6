lusolve_library(bench
  SOURCES bench_command.cpp contest.cpp lusolve_contender.cpp results.cpp
  USES lusolve_job)

if(LUSOLVE_HAS_CUDA)
  target_sources(lusolve_bench PRIVATE cuda/cusolver_peer.cpp)
  target_link_libraries(lusolve_bench PRIVATE lusolve_cuda CUDA::cusolver)
else()
  target_sources(lusolve_bench PRIVATE no_cusolver.cpp)
endif()

if(SCALAPACK_LIBRARY)
  target_sources(lusolve_bench PRIVATE scalapack_peer.cpp)
  target_link_libraries(lusolve_bench PRIVATE ${SCALAPACK_LIBRARY})
  add_executable(time_gesv time_gesv.cpp)
  target_link_libraries(time_gesv PRIVATE lusolve_grid MPI::MPI_CXX ${SCALAPACK_LIBRARY})
else()
  target_sources(lusolve_bench PRIVATE no_scalapack.cpp)
endif()
