lusolve_library(api
  SOURCES context.cpp
  USES lusolve_solve)
