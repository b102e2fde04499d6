add_executable(core_test lu_test.cpp solve_test.cpp)
target_link_libraries(core_test PRIVATE lusolve_solve lusolve_io lusolve_test_main)
lusolve_mpi_test(core RANKS 6 COMMAND core_test)
