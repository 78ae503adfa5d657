find_package(CLI11 REQUIRED)

add_executable(sumac-bench main.cpp cases.cpp checks.cpp data.cpp measure.cpp)
target_link_libraries(sumac-bench PRIVATE sumac_lang sumac_cpu sumac_cuda CLI11::CLI11 TBB::tbb)
if(SUMAC_HAS_CUDA)
  target_sources(sumac-bench PRIVATE baselines.cu)
  target_compile_definitions(sumac-bench PRIVATE SUMAC_GPU_BASELINES)
  target_link_libraries(sumac-bench PRIVATE ${CMAKE_DL_LIBS})
endif()
