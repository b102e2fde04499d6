lusolve_library(grid
  SOURCES error.cpp index.cpp
  USES fmt::fmt)
