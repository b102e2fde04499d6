set(kernels
  entrywise.cu move_rows.cu panel.cu single_column.cu split.cu survey.cu tall_panel.cu triangle.cu
  unpivoted.cu wavefront.cu)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

lusolve_library(cuda
  SOURCES cuda_device.cpp cuda_kernels.cpp cuda_queue.cpp half_product.cpp repacked_product.cpp
          ${kernels}
  USES lusolve_device CUDA::cudart CUDA::cublas CUDA::cublasLt ${CMAKE_DL_LIBS})
target_compile_options(lusolve_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
