# An object library, so that its MPI_Isend always comes before MPI's.
add_library(lusolve_test_faults OBJECT faulty_backend.cpp injector.cpp job.cpp)
target_link_libraries(lusolve_test_faults PUBLIC lusolve_solve lusolve_io lusolve_test_support)

add_executable(faults_test
  library_sweep_test.cpp outcome.cpp rig.cpp sweep_test.cpp table_test.cpp team_test.cpp)
target_link_libraries(faults_test PRIVATE lusolve_test_contexts lusolve_test_faults lusolve_test_main)

# As over a network, a long message then moves only while both of its ends call MPI.
set(no_shortcut OMPI_MCA_btl_vader_single_copy_mechanism=none)

lusolve_mpi_test(faults.sweep RANKS 4 TIMEOUT 1200 COMMAND faults_test --gtest_filter=*Sweep.*)
lusolve_mpi_test(faults.table RANKS 4 COMMAND faults_test --gtest_filter=-*Sweep.*
  ENVIRONMENT ${no_shortcut})
lusolve_mpi_test(faults.thread_single RANKS 4 COMMAND faults_test --gtest_filter=-Sweep.Stalls
  ENVIRONMENT LUSOLVE_TEST_THREADS=single LUSOLVE_TEST_CASES=20 ${no_shortcut})

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_executable(fault_scenario scenario.cpp)
target_link_libraries(fault_scenario PRIVATE lusolve_test_faults)
add_test(NAME faults.scenarios
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/scenarios.py
          $<TARGET_FILE:fault_scenario> --mpirun ${MPIEXEC_EXECUTABLE} --jobs 5)
set_tests_properties(faults.scenarios PROPERTIES
  TIMEOUT 600 ENVIRONMENT "${LUSOLVE_TEST_ENVIRONMENT}")
