# This folder is also a project of its own, for an installed lusolve:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=/where/lusolve/is
cmake_minimum_required(VERSION 3.22)
project(lusolve_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
  endif()
  find_package(lusolve 0.2 REQUIRED)
endif()

add_executable(example_solve solve.cpp)
target_link_libraries(example_solve PRIVATE lusolve::lusolve)

add_executable(example_scattering scattering.cpp)
target_link_libraries(example_scattering PRIVATE lusolve::lusolve)

add_executable(example_checkpoint checkpoint.cpp)
target_link_libraries(example_checkpoint PRIVATE lusolve::lusolve)

add_executable(example_own_arrays own_arrays.c)
target_link_libraries(example_own_arrays PRIVATE lusolve::lusolve m)

if(TARGET lusolve::fortran AND CMAKE_Fortran_COMPILER_LOADED)
  add_executable(example_integral_equation integral_equation.f90)
  target_link_libraries(example_integral_equation PRIVATE lusolve::fortran)
  add_executable(example_sweep sweep.f90)
  target_link_libraries(example_sweep PRIVATE lusolve::fortran)
endif()

if(CMAKE_CUDA_COMPILER_LOADED)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows it only from 3.25.2
  add_executable(example_assembly assembly.cu)
  set_target_properties(example_assembly PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
  target_link_libraries(example_assembly PRIVATE lusolve::lusolve)
endif()
