# Matrix files on one rank: pure host code, with no MPI.
lusolve_library(formats
  SOURCES
    array_reader.cpp atomic_file.cpp checksum.cpp chunk_reader.cpp dataset_order.cpp
    dataset_output.cpp descriptor.cpp factor_header.cpp file_format.cpp file_stamp.cpp
    foreign_formats.cpp gzip_encoder.cpp input_file.cpp line_reader.cpp matrix_file.cpp
    matrix_market_header.cpp matrix_market_reader.cpp matrix_path.cpp matrix_writer.cpp
    npy_dtype.cpp npy_header.cpp numbers.cpp raw_array.cpp stability.cpp text.cpp
  USES lusolve_grid ZLIB::ZLIB)
if(LUSOLVE_HAS_HDF5)
  target_sources(lusolve_formats PRIVATE
    hdf5/attributes.cpp hdf5/library.cpp hdf5/open_dataset.cpp hdf5/place_dataset.cpp
    hdf5/sources.cpp)
  target_link_libraries(lusolve_formats PRIVATE HDF5::HDF5)
else()
  target_sources(lusolve_formats PRIVATE no_hdf5.cpp)
endif()

# Matrix files and saved factors across ranks.
lusolve_library(io
  SOURCES factor_file.cpp matrix_input.cpp store.cpp
  USES lusolve_formats lusolve_comm)

# The JSON report of a run.
lusolve_library(report
  SOURCES report.cpp
  USES lusolve_grid nlohmann_json::nlohmann_json)
