add_library(lusolve_test_contexts STATIC contexts.cpp)
target_link_libraries(lusolve_test_contexts PUBLIC lusolve_api lusolve_test_support)

add_executable(api_test)
if(LUSOLVE_HAS_CUDA)
  target_sources(api_test PRIVATE cuda/callers_gpu_test.cpp)  # first: see its first test
  target_link_libraries(api_test PRIVATE lusolve_cuda)
  add_executable(product_rate cuda/product_rate.cpp)
  target_link_libraries(product_rate PRIVATE lusolve_api lusolve_cuda)
endif()
target_sources(api_test PRIVATE
  assembly_test.cpp context_test.cpp files_test.cpp lu_test.cpp matrix_test.cpp products_test.cpp
  redistribution_test.cpp safeguards_test.cpp streaming_test.cpp sweeps_test.cpp)
target_compile_definitions(api_test PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_link_libraries(api_test PRIVATE lusolve_test_contexts lusolve_test_main)

add_executable(assembly_rate assembly_rate.cpp)
target_link_libraries(assembly_rate PRIVATE lusolve_test_contexts)

lusolve_mpi_test(api RANKS 4 COMMAND api_test)
lusolve_mpi_test(api.thread_single RANKS 4 COMMAND api_test
  ENVIRONMENT LUSOLVE_TEST_THREADS=single)
