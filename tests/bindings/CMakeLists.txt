add_executable(c_test c_test.c)
target_link_libraries(c_test PRIVATE lusolve::lusolve lusolve_settings m)
set_target_properties(c_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
lusolve_mpi_test(bindings.c RANKS 4 TIMEOUT 120 COMMAND c_test)

if(LUSOLVE_HAS_FORTRAN)
  add_executable(fortran_test fortran_test.F90)
  target_link_libraries(fortran_test PRIVATE lusolve::fortran lusolve_settings)
  lusolve_mpi_test(bindings.fortran RANKS 4 TIMEOUT 120 COMMAND fortran_test)
  lusolve_mpi_test(bindings.fortran_stop RANKS 1 TIMEOUT 120 COMMAND fortran_test without-stat)
  set_tests_properties(bindings.fortran_stop PROPERTIES
    PASS_REGULAR_EXPRESSION "lusolve: error: [^\n]*is all zeros"
    FAIL_REGULAR_EXPRESSION "went on")

  add_executable(fortran_handles_test fortran_handles_test.F90)
  target_link_libraries(fortran_handles_test PRIVATE lusolve::fortran lusolve_settings)
  target_link_options(fortran_handles_test PRIVATE
    LINKER:--wrap=lusolve_context_destroy,--wrap=lusolve_matrix_destroy,--wrap=lusolve_lu_destroy)
  lusolve_mpi_test(bindings.fortran_handles RANKS 2 TIMEOUT 120 COMMAND fortran_handles_test)
endif()
