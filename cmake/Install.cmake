# What `cmake --install` and CPack deliver. No installed file names the prefix, so it may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lusolve)
set(fortran_folder ${CMAKE_INSTALL_INCLUDEDIR}/lusolve/fortran)

# Dependencies outside the loader's path, such as CUDA, are found where the build found them.
foreach(target lusolve lusolve_scalapack)
  if(TARGET ${target})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} EXPORT lusolve)
  endif()
endforeach()
target_include_directories(lusolve INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(DIRECTORY include/lusolve TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

if(TARGET lusolve_program)
  set_property(TARGET lusolve_program PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lusolve_program)
  install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/lusolve)
endif()

# A .mod file suits one compiler, so the source goes along for the others.
install(DIRECTORY src/api/fortran/ DESTINATION ${fortran_folder}
  FILES_MATCHING PATTERN *.F90 PATTERN *.inc)
if(TARGET lusolve_fortran)
  get_target_property(modules lusolve_fortran Fortran_MODULE_DIRECTORY)
  install(DIRECTORY ${modules}/ DESTINATION ${fortran_folder})
  install(TARGETS lusolve_fortran EXPORT lusolve INCLUDES DESTINATION ${fortran_folder})
endif()

install(EXPORT lusolve NAMESPACE lusolve:: FILE lusolve-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(lusolve-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/lusolve-config.cmake ${PROJECT_BINARY_DIR}/lusolve-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/lusolve.pc.in lusolve.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lusolve.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
