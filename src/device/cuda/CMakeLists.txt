# Only Hopper has these instructions, so they are built for it whatever the other architectures are.
add_library(lusolve_hopper OBJECT bytes_by_warpgroups.cu split_by_warpgroups.cu)
set_target_properties(lusolve_hopper PROPERTIES CUDA_ARCHITECTURES OFF UNITY_BUILD OFF)
target_compile_options(lusolve_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
target_link_libraries(lusolve_hopper PRIVATE lusolve_settings)

set(kernels
  bytes_by_warps.cu doubled.cu encode.cu encoded_product.cu entrywise.cu move_rows.cu
  orthogonalize.cu panel.cu single_column.cu small_copy.cu split_by_warps.cu survey.cu
  tall_panel.cu triangle.cu unpivoted.cu wavefront.cu)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

lusolve_library(cuda
  SOURCES cuda_device.cpp cuda_kernels.cpp cuda_queue.cpp page_locks.cpp repacked_product.cpp
          ${kernels} $<TARGET_OBJECTS:lusolve_hopper>
  USES lusolve_device CUDA::cudart CUDA::cublas ${CMAKE_DL_LIBS})
target_compile_options(lusolve_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
