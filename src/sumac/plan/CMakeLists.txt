add_library(sumac_plan STATIC executable.cpp explain.cpp plan.cpp program_builder.cpp schedule.cpp staging.cpp)
target_link_libraries(sumac_plan PUBLIC sumac_graph)
