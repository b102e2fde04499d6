add_executable(formats_test
  format_table_test.cpp fortran_test.cpp matlab_test.cpp matrix_market_test.cpp npy_test.cpp
  output_test.cpp public_files_test.cpp raw_test.cpp table_test.cpp)
target_compile_definitions(formats_test PRIVATE
  FORMATS_MANUAL="${PROJECT_SOURCE_DIR}/docs/formats.md")
target_link_libraries(formats_test PRIVATE lusolve_formats GTest::gtest_main)
if(LUSOLVE_HAS_HDF5)
  target_sources(formats_test PRIVATE hdf5_test.cpp)
  target_link_libraries(formats_test PRIVATE HDF5::HDF5)
endif()
add_test(NAME formats_test COMMAND formats_test)
set_tests_properties(formats_test PROPERTIES TIMEOUT 120)

add_executable(transfer_test changing_input_test.cpp factor_file_test.cpp transfer_test.cpp)
target_compile_definitions(transfer_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(transfer_test PRIVATE lusolve_io lusolve_test_main)
lusolve_mpi_test(transfer_test RANKS 6 COMMAND transfer_test)
