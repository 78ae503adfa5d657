find_package(nlohmann_json REQUIRED)

add_library(sumac_driver STATIC
  batch.cpp console.cpp cost_model.cpp delivery.cpp describe.cpp destination.cpp devices.cpp evaluator.cpp items.cpp
  job.cpp listing.cpp pipeline.cpp query.cpp recipe.cpp sink.cpp stage.cpp timing.cpp)
target_link_libraries(sumac_driver
  PUBLIC sumac_io sumac_lang sumac_graph sumac_plan sumac_cpu sumac_cuda
  PRIVATE TBB::tbb nlohmann_json::nlohmann_json)
