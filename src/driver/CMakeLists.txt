lusolve_library(driver
  SOURCES checked_solve.cpp conditioning.cpp direct.cpp factorization.cpp memory_budget.cpp
          memory_plan.cpp mixed.cpp solver.cpp solver_uses.cpp streaming.cpp verdict.cpp
  USES lusolve_solve)
