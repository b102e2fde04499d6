add_library(lusolve_scalapack SHARED
  agreement.cpp arguments.cpp blacs.cpp compute.cpp driver.cpp logbook.cpp messages.cpp
  norm_estimate.cpp pivots.cpp policy.cpp routines.cpp session.cpp settings.cpp
  ${PROJECT_SOURCE_DIR}/src/comm/protocol/mpi_quirks.cpp)  # which liblusolve does not export
add_library(lusolve::scalapack ALIAS lusolve_scalapack)
target_link_libraries(lusolve_scalapack
  PRIVATE lusolve lusolve_words MPI::MPI_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(lusolve_scalapack PRIVATE LUSOLVE_VERSION="${PROJECT_VERSION}")

# BLACS comes from the program's own ScaLAPACK. Binding it lazily lets the library be preloaded into
# programs that have none, such as the launcher.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(lusolve_scalapack PRIVATE LINKER:--version-script=${exports} LINKER:-z,lazy)
set_target_properties(lusolve_scalapack PROPERTIES
  EXPORT_NAME scalapack
  LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
