add_library(sumac_engine STATIC cost_model.cpp devices.cpp timing.cpp)
target_link_libraries(sumac_engine PUBLIC sumac_plan sumac_cpu sumac_cuda PRIVATE TBB::tbb)
