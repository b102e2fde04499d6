# What every target of the project is compiled with.
add_library(lusolve_settings INTERFACE)
target_include_directories(lusolve_settings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(lusolve_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
  # Checks for NaN and sums in doubled precision need IEEE arithmetic, whatever a parent sets.
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math>"
  # In a unity build GCC takes source files for headers.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>"
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra;-Wno-compare-reals;-std=f2018>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
if(LUSOLVE_WERROR)
  target_compile_options(lusolve_settings INTERFACE
    $<$<COMPILE_LANGUAGE:C,CXX>:-Werror>
    $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Werror>
    $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
if(LUSOLVE_SANITIZE)
  target_compile_options(lusolve_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${LUSOLVE_SANITIZE};-fno-sanitize-recover=all;-g1>")
  target_link_options(lusolve_settings INTERFACE -fsanitize=${LUSOLVE_SANITIZE})
endif()

# lusolve_library(NAME SOURCES ... USES ...): the static library lusolve_NAME, one for each folder.
function(lusolve_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(lusolve_${name} STATIC ${arg_SOURCES})
  target_link_libraries(lusolve_${name} PUBLIC lusolve_settings ${arg_USES})
endfunction()
