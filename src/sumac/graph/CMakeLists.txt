add_library(sumac_graph STATIC
  arithmetic.cpp cores.cpp eigen.cpp graph.cpp lists.cpp narrowing.cpp neighbours.cpp normals.cpp op.cpp rewrite.cpp
  scans.cpp tables.cpp windows.cpp)
target_link_libraries(sumac_graph PUBLIC sumac_core)
