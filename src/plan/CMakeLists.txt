lusolve_library(plan
  SOURCES links.cpp measure.cpp projection.cpp rates.cpp script.cpp simulation.cpp stand_in.cpp
  USES lusolve_driver)
