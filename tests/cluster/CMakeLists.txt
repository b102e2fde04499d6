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
  set(environment
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/apps
    LUSOLVE_PROGRAM=$<TARGET_FILE:lusolve_program>
    LUSOLVE_MPIEXEC=${MPIEXEC_EXECUTABLE})
  set_tests_properties(cluster.${suite} PROPERTIES
    TIMEOUT 1200 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

cluster_test(two_hosts ${PROJECT_SOURCE_DIR}/scripts/with-two-hosts)
cluster_test(scripts)
# Only if LUSOLVE_TEST_SLURM is set: it takes root, a download and some minutes.
cluster_test(slurm sh -c [[test -n "$LUSOLVE_TEST_SLURM" || exit 77 && exec "$@"]] sh
  ${PROJECT_SOURCE_DIR}/scripts/with-slurm)
