# Each example checks its own answer.
foreach(example solve scattering own_arrays integral_equation sweep)
  if(TARGET example_${example})
    target_link_libraries(example_${example} PRIVATE lusolve_settings)
    lusolve_mpi_test(example.${example} RANKS 4 TIMEOUT 120 COMMAND example_${example})
  endif()
endforeach()

set(suites Exports Checkpoints)
if(LUSOLVE_INSTALL AND NOT LUSOLVE_SANITIZE)  # outside projects have no sanitizer's run time
  list(APPEND suites Archive Subproject)
endif()

set(environment ${LUSOLVE_TEST_ENVIRONMENT}
  LUSOLVE_BUILD=${PROJECT_BINARY_DIR}
  LUSOLVE_LIBRARY=$<TARGET_FILE:lusolve>
  LUSOLVE_CMAKE=${CMAKE_COMMAND}
  LUSOLVE_MPIEXEC=${MPIEXEC_EXECUTABLE}
  LUSOLVE_HAS_FORTRAN=$<BOOL:${LUSOLVE_HAS_FORTRAN}>
  CMAKE_GENERATOR=${CMAKE_GENERATOR})

foreach(suite ${suites})
  string(TOLOWER package.${suite} name)
  add_test(NAME ${name}
    COMMAND ${LUSOLVE_PYTHON} -B -m unittest -v test_package.${suite}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
endforeach()
