find_package(GTest REQUIRED)
add_compile_options($<$<CONFIG:Release>:-O1>)  # tests spend their time in the product

file(STRINGS environment.txt LUSOLVE_TEST_ENVIRONMENT REGEX "^[A-Z]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS environment.txt)
list(APPEND LUSOLVE_TEST_ENVIRONMENT OPENBLAS_NUM_THREADS=1)

set(LUSOLVE_TEST_PRELOAD "")
if(LUSOLVE_DEBIAN_MPI STREQUAL mpich AND NOT LUSOLVE_SANITIZE)
  add_library(yield_when_idle MODULE support/yield_when_idle.cpp)
  target_link_libraries(yield_when_idle PRIVATE ${CMAKE_DL_LIBS})
  set(LUSOLVE_TEST_PRELOAD LD_PRELOAD=$<TARGET_FILE:yield_when_idle>)
  list(APPEND LUSOLVE_TEST_ENVIRONMENT ${LUSOLVE_TEST_PRELOAD})
endif()

add_library(lusolve_test_support STATIC support/world.cpp)
target_include_directories(lusolve_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lusolve_test_support PUBLIC lusolve_comm GTest::gtest)

add_library(lusolve_test_main STATIC support/mpi_main.cpp)
target_link_libraries(lusolve_test_main PUBLIC lusolve_test_support)

# lusolve_mpi_test(NAME RANKS n COMMAND target args... [TIMEOUT s] [ENVIRONMENT a=b...])
function(lusolve_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RANKS;TIMEOUT" "COMMAND;ENVIRONMENT")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 300)
  endif()
  list(POP_FRONT arg_COMMAND target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} -np ${arg_RANKS} $<TARGET_FILE:${target}> ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${arg_TIMEOUT} ENVIRONMENT "${LUSOLVE_TEST_ENVIRONMENT};${arg_ENVIRONMENT}")
endfunction()

foreach(folder grid device comm core api io faults apps bindings package scalapack cluster)
  add_subdirectory(${folder})
endforeach()
if(LUSOLVE_PYTHON_PACKAGE AND NOT LUSOLVE_SANITIZE)  # Python has no sanitizer's run time
  add_subdirectory(python)
endif()
