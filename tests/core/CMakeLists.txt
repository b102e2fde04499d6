add_executable(core_test
  backward_error_test.cpp emulated_lu_test.cpp lu_test.cpp mixed_test.cpp pivoting_test.cpp
  queue_order_test.cpp solve_test.cpp streaming_test.cpp toolbox_test.cpp)
target_link_libraries(core_test PRIVATE lusolve_driver lusolve_io lusolve_test_main)
if(SCALAPACK_LIBRARY)
  target_sources(core_test PRIVATE scalapack_test.cpp)
  target_include_directories(core_test PRIVATE ${PROJECT_SOURCE_DIR}/apps)
  target_link_libraries(core_test PRIVATE ${SCALAPACK_LIBRARY})
endif()
lusolve_mpi_test(core RANKS 6 TIMEOUT 600 COMMAND core_test)
