find_package(tomlplusplus 3 REQUIRED)

# What all subcommands share.
lusolve_library(cli
  SOURCES
    cli/config.cpp cli/console.cpp cli/hardware.cpp cli/invocation.cpp
    cli/launcher.cpp cli/memory_budget.cpp cli/options.cpp cli/parser.cpp cli/program.cpp
    cli/session.cpp cli/signals.cpp cli/trace.cpp cli/values.cpp cli/versions.cpp cli/watchdog.cpp
  USES lusolve_api lusolve_io lusolve_report)
target_include_directories(lusolve_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lusolve_cli PRIVATE CLI11::CLI11 spdlog::spdlog tomlplusplus::tomlplusplus)
set_source_files_properties(cli/versions.cpp PROPERTIES
  COMPILE_DEFINITIONS LUSOLVE_VERSION="${PROJECT_VERSION}")

add_subdirectory(bench)

add_executable(lusolve_program
  main.cpp
  info/info_command.cpp
  invert/invert_command.cpp
  solve/factoring_command.cpp solve/factorization.cpp solve/solve_command.cpp solve/system.cpp)
target_link_libraries(lusolve_program PRIVATE lusolve_bench lusolve_cli)
set_target_properties(lusolve_program PROPERTIES OUTPUT_NAME lusolve)
