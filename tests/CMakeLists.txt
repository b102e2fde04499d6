find_package(GTest REQUIRED)
add_compile_options(-O1)  # tests spend their time in the product, and compile much sooner so

# Many ranks on few cores, as root too, with all traffic on shared memory and loopback.
set(LUSOLVE_TEST_ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
  NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 OPENBLAS_NUM_THREADS=1)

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
