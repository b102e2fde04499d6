find_package(Python REQUIRED COMPONENTS Interpreter)

set(environment ${LUSOLVE_TEST_ENVIRONMENT}
  PYTHONPATH=${PROJECT_BINARY_DIR}/python
  LUSOLVE_PROGRAM=$<TARGET_FILE:lusolve_program>)

foreach(suite solve factors kinds interpreter workers streaming mpi example)
  add_test(NAME python.${suite}
    COMMAND ${Python_EXECUTABLE} -B -m pytest -v test_${suite}.py
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${suite} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
