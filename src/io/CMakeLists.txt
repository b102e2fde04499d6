# Matrix files on one rank: pure host code, with no MPI.
lusolve_library(formats
  SOURCES
    atomic_file.cpp descriptor.cpp factor_header.cpp file_format.cpp foreign_formats.cpp
    gzip_encoder.cpp input_file.cpp line_reader.cpp matrix_file.cpp matrix_market_header.cpp
    matrix_market_reader.cpp matrix_writer.cpp npy_dtype.cpp npy_header.cpp npy_reader.cpp
    numbers.cpp text.cpp
  USES lusolve_grid ZLIB::ZLIB)

# Matrix files across ranks.
lusolve_library(io
  SOURCES factor_file.cpp load.cpp store.cpp
  USES lusolve_formats lusolve_comm)

# The JSON report of a run.
lusolve_library(report
  SOURCES report.cpp
  USES lusolve_grid nlohmann_json::nlohmann_json)
