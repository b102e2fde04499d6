find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# It uses only the public interface, but has the library inside: a wheel cannot hold symbolic links.
nanobind_add_module(lusolve_python NOMINSIZE PROTECT_STACK NB_SUPPRESS_WARNINGS
  core/arrays.cpp core/module.cpp core/session.cpp)
get_target_property(nanobind_library lusolve_python LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # for clang-tidy
target_link_libraries(lusolve_python PRIVATE lusolve_api)
target_link_options(lusolve_python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(lusolve_python PRIVATE
  LUSOLVE_VERSION="${PROJECT_VERSION}" LUSOLVE_MPIEXEC="${MPIEXEC_EXECUTABLE}")

# With PYTHONPATH=build/python, the package runs from the source tree.
set(package ${CMAKE_CURRENT_BINARY_DIR}/lusolve)
set_target_properties(lusolve_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS lusolve/*.py)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# NVIDIA's wheels come before the system's libraries, since PyTorch must find its own in the process.
function(install_in_wheel target folder site_packages)
  foreach(library cu${CUDAToolkit_VERSION_MAJOR} cuda_runtime cublas nccl)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH
      $ORIGIN/${site_packages}/nvidia/${library}/lib)
  endforeach()
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

if(SKBUILD)
  install_in_wheel(lusolve_python lusolve ..)
  install_in_wheel(lusolve_program ${SKBUILD_SCRIPTS_DIR}
    ../lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
endif()
