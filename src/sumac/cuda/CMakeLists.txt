add_library(sumac_cuda STATIC absent.cpp)
target_link_libraries(sumac_cuda PUBLIC sumac_plan)
