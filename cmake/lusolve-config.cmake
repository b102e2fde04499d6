# find_package(lusolve) gives lusolve::lusolve and, where they were built, lusolve::scalapack and
# lusolve::fortran. Each brings MPI along, for the languages that the project has enabled.
include(CMakeFindDependencyMacro)

set(_lusolve_languages "")
foreach(_lusolve_language CXX C Fortran)
  if(CMAKE_${_lusolve_language}_COMPILER_LOADED)
    list(APPEND _lusolve_languages ${_lusolve_language})
  endif()
endforeach()
find_dependency(MPI COMPONENTS ${_lusolve_languages})

if(NOT TARGET lusolve::lusolve)
  include("${CMAKE_CURRENT_LIST_DIR}/lusolve-targets.cmake")
  list(GET _lusolve_languages 0 _lusolve_language)
  target_link_libraries(lusolve::lusolve INTERFACE MPI::MPI_${_lusolve_language})
endif()
unset(_lusolve_language)
unset(_lusolve_languages)
