# The first python3 on the path may not be the one that the system's NumPy is installed for.
find_program(LUSOLVE_PYTHON python3 HINTS /usr/bin REQUIRED DOC "A Python with NumPy")

add_library(stuck_finalize MODULE stuck_finalize.cpp)
target_link_libraries(stuck_finalize PRIVATE lusolve_settings)

set(environment ${LUSOLVE_TEST_PRELOAD}
  LUSOLVE_PROGRAM=$<TARGET_FILE:lusolve_program>
  LUSOLVE_MPIEXEC=${MPIEXEC_EXECUTABLE}
  LUSOLVE_HAS_HDF5=${LUSOLVE_HAS_HDF5}
  LUSOLVE_HAS_ZIP=${LUSOLVE_HAS_ZIP}
  LUSOLVE_SANITIZE=${LUSOLVE_SANITIZE}
  LUSOLVE_STUCK_FINALIZE=$<TARGET_FILE:stuck_finalize>)

foreach(suite solve accuracy sweep toolbox mixed bench bad_input options output failures memory
    public_files formats saved_files order changing_input factor serve journal resuming pivoting
    products streaming plan fitting selftest)
  add_test(NAME program.${suite}
    COMMAND ${LUSOLVE_PYTHON} -B -m unittest -v test_${suite}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(program.${suite} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
set_tests_properties(program.public_files PROPERTIES TIMEOUT 1200
  SKIP_REGULAR_EXPRESSION "LUSOLVE_TEST_DATA is not set")
