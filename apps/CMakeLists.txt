find_package(tomlplusplus 3 REQUIRED)

# What all subcommands share.
lusolve_library(cli
  SOURCES
    cli/config.cpp cli/console.cpp cli/context_pool.cpp cli/hardware.cpp cli/invocation.cpp
    cli/launcher.cpp cli/memory_budget.cpp cli/options.cpp cli/parser.cpp cli/program.cpp
    cli/session.cpp cli/settings.cpp cli/signals.cpp cli/trace.cpp cli/values.cpp
    cli/versions.cpp cli/watchdog.cpp
  USES lusolve_api lusolve_io lusolve_report)
target_include_directories(lusolve_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lusolve_cli PRIVATE CLI11::CLI11 spdlog::spdlog tomlplusplus::tomlplusplus)
set_source_files_properties(cli/versions.cpp PROPERTIES
  COMPILE_DEFINITIONS LUSOLVE_VERSION="${PROJECT_VERSION}")

add_subdirectory(bench)
add_subdirectory(plan)

# The subcommands that work with factors.
lusolve_library(jobs
  SOURCES
    factor/factor_command.cpp invert/invert_command.cpp solve/factoring_command.cpp
    solve/factorization.cpp solve/factorization_options.cpp solve/fingerprint.cpp
    solve/solve_command.cpp solve/system.cpp
  USES lusolve_cli)

lusolve_library(serve
  SOURCES
    serve/job.cpp serve/job_list.cpp serve/journal.cpp serve/lineage.cpp serve/request.cpp
    serve/serve_command.cpp serve/service.cpp
  USES lusolve_jobs)

add_executable(lusolve_program
  main.cpp
  info/info_command.cpp)
target_link_libraries(lusolve_program PRIVATE lusolve_bench lusolve_planning lusolve_serve)
set_target_properties(lusolve_program PROPERTIES OUTPUT_NAME lusolve)
