lusolve_library(planning
  SOURCES machine_file.cpp outlook.cpp plan_command.cpp rates_command.cpp this_machine.cpp
  USES lusolve_cli lusolve_plan)
target_link_libraries(lusolve_planning PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
