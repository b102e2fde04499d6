lusolve_library(c
  SOURCES assembly.cpp calls.cpp context.cpp fortran_keys.cpp lu.cpp matrix.cpp products.cpp
  USES lusolve_api)
