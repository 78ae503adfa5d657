if(NOT SUMAC_HAS_CUDA)
  add_library(sumac_cuda STATIC absent.cpp kernel_cache.cpp)
  target_link_libraries(sumac_cuda PUBLIC sumac_backend)
  return()
endif()

add_library(sumac_cuda STATIC algorithms.cu backend.cpp compiler.cpp guest.cpp kernel_cache.cpp memory.cpp runtime.cpp)
target_link_libraries(sumac_cuda PUBLIC sumac_gpu PRIVATE CUDA::cudart_static TBB::tbb ${CMAKE_DL_LIBS})
# NVRTC is opened only when a kernel is not in the cache, from this folder unless the loader knows another.
target_compile_definitions(sumac_cuda PRIVATE SUMAC_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}"
                                              SUMAC_NVRTC_FILE="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}")
