# How people write choices and numbers, for the program and the drop-in.
lusolve_library(words
  SOURCES numerals.cpp spelling.cpp
  USES fmt::fmt)
