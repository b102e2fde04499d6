# liblusolve.so: all of the interfaces, and as much of the layers below as they use.
add_library(lusolve SHARED $<TARGET_OBJECTS:lusolve_api> $<TARGET_OBJECTS:lusolve_c>)
add_library(lusolve::lusolve ALIAS lusolve)
target_link_libraries(lusolve PRIVATE lusolve_api INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX>)
target_include_directories(lusolve INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# CMake refuses a C++ feature in a parent project that has not enabled C++.
target_compile_features(lusolve INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)

# Before 1.0, each minor version has an ABI of its own.
set(exports ${CMAKE_CURRENT_LIST_DIR}/lusolve.map)
set_target_properties(lusolve PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${exports})
target_link_options(lusolve PRIVATE LINKER:--version-script=${exports})
if(LUSOLVE_SANITIZE)
  target_link_options(lusolve INTERFACE -fsanitize=${LUSOLVE_SANITIZE})
else()
  target_link_options(lusolve PRIVATE LINKER:--no-undefined)
endif()
