lusolve_library(api
  SOURCES context.cpp driving.cpp layouts.cpp lu.cpp lu_state.cpp matrix.cpp matrix_state.cpp
          operation.cpp pivot_lists.cpp solve.cpp
  USES lusolve_driver)
