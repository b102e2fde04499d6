# A static library of its own, so that liblusolve.so needs no Fortran run-time library.
add_library(lusolve_fortran STATIC lusolve.F90)
add_library(lusolve::fortran ALIAS lusolve_fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set_target_properties(lusolve_fortran PROPERTIES
  EXPORT_NAME fortran
  Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(lusolve_fortran PUBLIC $<BUILD_INTERFACE:${modules}>)
target_link_libraries(lusolve_fortran
  PUBLIC lusolve MPI::MPI_Fortran
  PRIVATE $<BUILD_INTERFACE:lusolve_settings>)
