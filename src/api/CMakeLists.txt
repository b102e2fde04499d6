lusolve_library(api
  SOURCES assemble.cpp checked_lu.cpp context.cpp copy_between.cpp driving.cpp fill.cpp
          hardware.cpp layouts.cpp lu.cpp lu_state.cpp lu_state_making.cpp matrix.cpp
          matrix_state.cpp operation.cpp pivot_lists.cpp products.cpp relay.cpp solve.cpp
          streaming.cpp
  USES lusolve_driver)

if(LUSOLVE_FILES)
  target_sources(lusolve_api PRIVATE files.cpp)
  target_link_libraries(lusolve_api PUBLIC lusolve_io)
else()
  target_sources(lusolve_api PRIVATE no_files.cpp)
endif()
