if(NOT SCALAPACK_LIBRARY)
  message(STATUS "lusolve: no ScaLAPACK, so the drop-in is not tested")
  return()
endif()

add_library(lusolve_test_scalapack OBJECT fixture.cpp)
target_link_libraries(lusolve_test_scalapack PUBLIC
  lusolve_test_support lusolve_scalapack ${SCALAPACK_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(scalapack_test arguments_test.cpp compare_test.cpp on_top_test.cpp policy_test.cpp
  ${PROJECT_SOURCE_DIR}/src/scalapack/policy.cpp)
target_link_libraries(scalapack_test PRIVATE lusolve_test_scalapack lusolve_test_main)
lusolve_mpi_test(scalapack.compare RANKS 6 COMMAND scalapack_test --gtest_filter=-Mixed.*
  ENVIRONMENT LUSOLVE_TEST_THREADS=single)
lusolve_mpi_test(scalapack.mixed RANKS 6 COMMAND scalapack_test --gtest_filter=Mixed.*
  ENVIRONMENT LUSOLVE_TEST_THREADS=single LUSOLVE_PRECISION=mixed)

add_executable(gesv_rate gesv_rate.cpp)
target_link_libraries(gesv_rate PRIVATE lusolve_test_scalapack)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
function(scalapack_script_test name script)
  add_test(NAME scalapack.${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py ${ARGN})
  set(environment LUSOLVE_MPIRUN=${MPIEXEC_EXECUTABLE} LUSOLVE_SANITIZE=${LUSOLVE_SANITIZE})
  set_tests_properties(scalapack.${name} PROPERTIES
    TIMEOUT 1200 ENVIRONMENT "${LUSOLVE_TEST_ENVIRONMENT};${environment}")
endfunction()

add_executable(scalapack_scenario scenario.cpp)
target_link_libraries(scalapack_scenario PRIVATE lusolve_test_scalapack PkgConfig::OpenBLAS)
scalapack_script_test(scenarios scenarios
  $<TARGET_FILE:scalapack_scenario> $<TARGET_FILE:lusolve_scalapack>)

find_path(SCALAPACK_TESTERS xdlu NO_DEFAULT_PATH
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/${LUSOLVE_DEBIAN_MPI}-tests)
if(SCALAPACK_TESTERS)
  set(preload $<TARGET_FILE:lusolve_scalapack>)
  if(LUSOLVE_SANITIZE MATCHES address)  # its runtime must come first
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
      OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(preload ${runtime}:${preload})
  endif()
  scalapack_script_test(netlib netlib ${preload} ${SCALAPACK_TESTERS})
  scalapack_script_test(netlib_emulated netlib ${preload} ${SCALAPACK_TESTERS}
    --products emulated --sizes 200)
  scalapack_script_test(netlib_streamed netlib ${preload} ${SCALAPACK_TESTERS}
    --memory 1600K --sizes 600 --testers xzlu)
  set_tests_properties(scalapack.netlib PROPERTIES COST 200)  # long tests start first
else()
  message(STATUS "lusolve: netlib's testers were not found; SCALAPACK_TESTERS names their folder")
endif()
