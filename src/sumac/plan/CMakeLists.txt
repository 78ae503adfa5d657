add_library(sumac_plan STATIC
  feed.cpp flow.cpp interior.cpp order.cpp plan.cpp program.cpp program_builder.cpp staging.cpp volume_tables.cpp
  steps/distance.cpp steps/filters.cpp steps/flood.cpp steps/folds.cpp steps/histogram.cpp steps/keys.cpp steps/labels.cpp
  steps/lists.cpp steps/map.cpp)
target_link_libraries(sumac_plan PUBLIC sumac_graph)
