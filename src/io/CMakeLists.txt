# Matrix files on one rank: pure host code, with no MPI.
lusolve_library(formats
  SOURCES
    array_reader.cpp atomic_file.cpp bytes.cpp checksum.cpp chunk_reader.cpp dataset_output.cpp
    descriptor.cpp factor_header.cpp file_format.cpp file_stamp.cpp foreign_formats.cpp formats.cpp
    fortran_array.cpp fortran_records.cpp gzip_encoder.cpp hdf5_matrix.cpp input_file.cpp
    line_reader.cpp matrix_file.cpp matrix_market_header.cpp matrix_market_reader.cpp
    matrix_path.cpp matrix_writer.cpp members.cpp npy_dtype.cpp npy_header.cpp numbers.cpp
    raw_array.cpp slice.cpp sparse_reader.cpp stability.cpp text.cpp
    matlab/inflated_bytes.cpp matlab/level5.cpp matlab/matlab_output.cpp
    table/cell_reader.cpp table/cell_value.cpp table/dialect.cpp table/find_table.cpp
    table/line_summary.cpp table/octave_text.cpp table/table_reader.cpp
    zip/npz.cpp
  USES lusolve_grid ZLIB::ZLIB)
# Otherwise position-independent code inlines none of the calls that each cell of text takes.
target_compile_options(lusolve_formats PRIVATE -fno-semantic-interposition)
if(LUSOLVE_HAS_HDF5)
  target_sources(lusolve_formats PRIVATE
    hdf5/attributes.cpp hdf5/contents.cpp hdf5/library.cpp hdf5/open_dataset.cpp
    hdf5/place_dataset.cpp hdf5/sources.cpp)
  target_link_libraries(lusolve_formats PRIVATE HDF5::HDF5)
else()
  target_sources(lusolve_formats PRIVATE no_hdf5.cpp)
endif()
if(LUSOLVE_HAS_ZIP)
  target_sources(lusolve_formats PRIVATE zip/libzip_archive.cpp)
  target_link_libraries(lusolve_formats PRIVATE PkgConfig::libzip)
else()
  target_sources(lusolve_formats PRIVATE zip/no_libzip.cpp)
endif()

# Matrix files, saved factors and traces across ranks.
lusolve_library(io
  SOURCES array_input.cpp factor_file.cpp matrix_input.cpp store.cpp trace.cpp
  USES lusolve_formats lusolve_report lusolve_comm)

# The JSON report of a run.
lusolve_library(report
  SOURCES report.cpp
  USES lusolve_grid nlohmann_json::nlohmann_json)
