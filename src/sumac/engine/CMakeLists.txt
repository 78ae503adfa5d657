add_library(sumac_engine STATIC
  cost_model.cpp devices.cpp executable.cpp explain.cpp overlap.cpp pass_order.cpp passes.cpp plan_cache.cpp planes.cpp
  rounds.cpp run.cpp schedule.cpp timing.cpp)
target_link_libraries(sumac_engine PUBLIC sumac_io sumac_cpu sumac_cuda PRIVATE TBB::tbb)
