lusolve_library(c
  SOURCES calls.cpp context.cpp fortran_keys.cpp lu.cpp matrix.cpp
  USES lusolve_api)
