# Launches under Slurm and across network namespaces.
add_executable(traps_test traps_test.cpp)
target_include_directories(traps_test PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(traps_test PRIVATE lusolve_comm GTest::gtest_main)
add_test(NAME cluster.traps COMMAND traps_test)
set_tests_properties(cluster.traps PROPERTIES TIMEOUT 60)

# cluster_test(SUITE [WRAPPER]): test_SUITE.py, which builds on the tests of the program.
function(cluster_test suite)
  add_test(NAME cluster.${suite}
    COMMAND ${ARGN} ${LUSOLVE_PYTHON} -B -m unittest -v test_${suite}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment ${LUSOLVE_TEST_PRELOAD}
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/apps
    LUSOLVE_PROGRAM=$<TARGET_FILE:lusolve_program>
    LUSOLVE_MPIEXEC=${MPIEXEC_EXECUTABLE})
  set_tests_properties(cluster.${suite} PROPERTIES
    TIMEOUT 1200 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

if(NOT LUSOLVE_SANITIZE)  # sanitizers need address space
  set(commands "$<TARGET_FILE:lusolve_program> --generate random -n 1000" $<TARGET_FILE:example_solve>)
  if(TARGET scalapack_scenario)
    list(APPEND commands "$<TARGET_FILE:scalapack_scenario> alone 0 0")
  endif()
  add_test(NAME cluster.address_space
    COMMAND ${LUSOLVE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/address_space.py --step 50 ${commands})
  set_tests_properties(cluster.address_space PROPERTIES
    TIMEOUT 600 ENVIRONMENT "${LUSOLVE_TEST_ENVIRONMENT}")
endif()

if(LUSOLVE_DEBIAN_MPI STREQUAL openmpi)
  cluster_test(two_hosts ${PROJECT_SOURCE_DIR}/scripts/with-two-hosts)
endif()
cluster_test(scripts)
# Only if LUSOLVE_TEST_SLURM is set: it takes root, a download and some minutes.
cluster_test(slurm sh -c [[test -n "$LUSOLVE_TEST_SLURM" || exit 77 && exec "$@"]] sh
  ${PROJECT_SOURCE_DIR}/scripts/with-slurm)
