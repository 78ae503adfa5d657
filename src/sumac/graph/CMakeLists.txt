add_library(sumac_graph STATIC
  arithmetic.cpp cores.cpp eigen.cpp graph.cpp grouping.cpp key_figures.cpp labels.cpp lists.cpp narrowing.cpp
  neighbours.cpp normals.cpp op.cpp outlines.cpp percentiles.cpp rewrite.cpp scans.cpp stats.cpp tables.cpp windows.cpp)
target_link_libraries(sumac_graph PUBLIC sumac_core)
