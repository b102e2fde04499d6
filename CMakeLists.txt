cmake_minimum_required(VERSION 3.22)
project(lusolve VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Dense LU solver for GPUs and hosts, over MPI, NCCL and cuBLAS")

option(LUSOLVE_CUDA "Build the CUDA back end if nvcc and NCCL are found" ON)
option(LUSOLVE_PROGRAM "Build the command-line program" ${PROJECT_IS_TOP_LEVEL})
option(LUSOLVE_TESTS "Build the tests, and so the program" ${PROJECT_IS_TOP_LEVEL})
option(LUSOLVE_WERROR "Treat compiler warnings as errors" OFF)
set(LUSOLVE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(LUSOLVE_TESTS)
  set(LUSOLVE_PROGRAM ON)
endif()

# These belong to the parent project, if there is one.
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

foreach(layer grid device comm factor solve api)
  add_subdirectory(src/${layer})
endforeach()
include(cmake/SharedLibrary.cmake)
add_subdirectory(src/scalapack)

if(LUSOLVE_PROGRAM)
  add_subdirectory(src/io)
  add_subdirectory(apps)
endif()

if(LUSOLVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
