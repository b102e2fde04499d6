lusolve_library(solve
  SOURCES condition.cpp determinant.cpp equilibrate.cpp inverse.cpp mixed.cpp multiply.cpp
          refine.cpp residual.cpp solve.cpp
  USES lusolve_factor)
