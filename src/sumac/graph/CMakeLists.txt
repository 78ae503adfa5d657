add_library(sumac_graph STATIC
  arithmetic.cpp cores.cpp distances.cpp eigen.cpp filters.cpp graph.cpp grouping.cpp key_figures.cpp labels.cpp lists.cpp
  narrowing.cpp neighbours.cpp normals.cpp op.cpp ordinals.cpp outlines.cpp percentiles.cpp relocation.cpp rewrite.cpp
  scans.cpp stats.cpp tables.cpp watershed.cpp windows.cpp)
target_link_libraries(sumac_graph PUBLIC sumac_core)
