lusolve_library(plan
  SOURCES measure.cpp projection.cpp rates.cpp script.cpp simulation.cpp stand_in.cpp
  USES lusolve_driver)
