add_library(sumac_view STATIC 
  canvas.cpp labels.cpp layout.cpp panels.cpp picture.cpp points.cpp range.cpp shrinker.cpp survey.cpp)
target_link_libraries(sumac_view PUBLIC sumac_io sumac_graph PRIVATE PkgConfig::SMALL_CODECS)
