lusolve_library(api
  SOURCES arrangement.cpp context.cpp layouts.cpp lu.cpp lu_state.cpp lu_uses.cpp matrix.cpp
          matrix_state.cpp operation.cpp pivot_lists.cpp
  USES lusolve_solve)
