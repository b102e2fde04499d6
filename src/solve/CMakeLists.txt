lusolve_library(solve
  SOURCES condition.cpp determinant.cpp equilibrate.cpp inverse.cpp iterate.cpp multiply.cpp
          norm.cpp product.cpp residual.cpp round_trip.cpp solve.cpp
  USES lusolve_factor)
