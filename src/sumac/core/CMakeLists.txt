add_library(sumac_core STATIC alignment.cpp buffer.cpp cgroups.cpp dtype.cpp geometry.cpp image.cpp interruption.cpp
  meaning.cpp memory_limit.cpp natural_order.cpp placement.cpp site.cpp)
target_include_directories(sumac_core PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sumac_core PUBLIC fmt::fmt)
