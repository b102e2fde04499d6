lusolve_library(api
  SOURCES arrangement.cpp context.cpp layouts.cpp lu.cpp lu_state.cpp matrix.cpp matrix_state.cpp
          operation.cpp pivot_lists.cpp
  USES lusolve_solve)
