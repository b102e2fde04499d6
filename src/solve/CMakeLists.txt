lusolve_library(solve
  SOURCES multiply.cpp residual.cpp solve.cpp
  USES lusolve_factor)
