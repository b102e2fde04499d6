lusolve_library(factor
  SOURCES column_shuffle.cpp lu.cpp lu_method.cpp panel.cpp row_exchange.cpp schedule.cpp
          survey.cpp update.cpp
  USES lusolve_comm)
