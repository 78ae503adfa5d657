add_library(sumac_io INTERFACE)
target_link_libraries(sumac_io INTERFACE sumac_core)
