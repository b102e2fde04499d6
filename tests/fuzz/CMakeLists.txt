# A project of its own, since libFuzzer needs Clang. scripts/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(lusolve_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(nlohmann_json REQUIRED)  # not used, but src/io has a target that names it

add_compile_options(-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

cmake_path(SET src NORMALIZE ${PROJECT_SOURCE_DIR}/../../src)
set(LUSOLVE_PROGRAM ON)
include(../../cmake/Formats.cmake)
include(../../cmake/Targets.cmake)
target_include_directories(lusolve_settings INTERFACE ${src} ${src}/../include)
add_subdirectory(${src}/grid grid)
add_subdirectory(${src}/io io EXCLUDE_FROM_ALL)  # only its host-only target is built

lusolve_library(exercise SOURCES exercise.cpp USES lusolve_formats)
foreach(parser matrix_market npy matlab file)
  add_executable(${parser}_fuzzer ${parser}_fuzzer.cpp)
  target_link_libraries(${parser}_fuzzer PRIVATE lusolve_exercise)
endforeach()
