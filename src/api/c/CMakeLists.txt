lusolve_library(c
  SOURCES calls.cpp context.cpp lu.cpp matrix.cpp
  USES lusolve_api)
