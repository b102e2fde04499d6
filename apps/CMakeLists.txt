find_package(tomlplusplus 3 REQUIRED)

# What all subcommands share.
lusolve_library(cli
  SOURCES
    cli/catalog.cpp cli/config.cpp cli/console.cpp cli/engine_pool.cpp cli/hardware.cpp
    cli/invocation.cpp cli/launcher.cpp cli/options.cpp cli/parser.cpp cli/program.cpp
    cli/session.cpp cli/settings.cpp cli/signals.cpp cli/values.cpp
    cli/versions.cpp cli/watchdog.cpp
  USES lusolve_driver lusolve_io lusolve_words)
target_include_directories(lusolve_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lusolve_cli PRIVATE CLI11::CLI11 spdlog::spdlog tomlplusplus::tomlplusplus)
set_source_files_properties(cli/versions.cpp PROPERTIES
  COMPILE_DEFINITIONS LUSOLVE_VERSION="${PROJECT_VERSION}")

# What the subcommands that work with factors share.
lusolve_library(job
  SOURCES
    job/factoring_command.cpp job/factorization_options.cpp job/fingerprint.cpp job/fitting.cpp
    job/orders.cpp job/rounding.cpp job/system.cpp job/system_solver.cpp
  USES lusolve_cli lusolve_plan)

lusolve_library(jobs
  SOURCES
    commands/factor/factor_command.cpp commands/invert/invert_command.cpp
    commands/solve/solve_command.cpp
  USES lusolve_job)

add_subdirectory(commands/bench)
add_subdirectory(commands/plan)
add_subdirectory(commands/serve)

add_executable(lusolve_program
  main.cpp commands/info/info_command.cpp commands/selftest/selftest_command.cpp)
target_link_libraries(lusolve_program PRIVATE lusolve_bench lusolve_planning lusolve_serve)
set_target_properties(lusolve_program PROPERTIES OUTPUT_NAME lusolve)
