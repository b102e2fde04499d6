# The optional libraries behind the file formats, other than HDF5.
option(LUSOLVE_ZIP "Read .npz files if libzip is found" ON)

set(LUSOLVE_HAS_ZIP OFF)
if(LUSOLVE_FILES AND LUSOLVE_ZIP)
  pkg_check_modules(libzip QUIET IMPORTED_TARGET libzip>=1.2)
  if(libzip_FOUND)
    set(LUSOLVE_HAS_ZIP ON)
  else()
    message(STATUS "lusolve: no .npz files (they need libzip, 1.2 or later)")
  endif()
endif()
