# Someone else's project, in C alone. It fetches lusolve from REPOSITORY, or else finds it installed.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(lusolve GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(lusolve)
else()
  find_package(lusolve 0.1 REQUIRED)
endif()

if(NOT TARGET lusolve::scalapack)
  message(FATAL_ERROR "lusolve::scalapack is missing")
endif()
foreach(extra lusolve_program example_solve c_test)
  if(TARGET ${extra})
    message(FATAL_ERROR "${extra} was not asked for")
  endif()
endforeach()

add_executable(user ../../../examples/own_arrays.c)
target_link_libraries(user PRIVATE lusolve::lusolve m)
