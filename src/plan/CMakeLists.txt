lusolve_library(plan
  SOURCES
    fit.cpp footprint.cpp links.cpp measure.cpp projection.cpp rates.cpp script.cpp simulation.cpp
    stand_in.cpp
  USES lusolve_driver lusolve_words)
