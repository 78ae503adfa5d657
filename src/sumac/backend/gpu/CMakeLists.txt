# The headers that generated kernels include are built into the program, so that it needs no file at run time.
set(kernel_headers
  sumac/core/samples.hpp sumac/graph/accumulators.hpp sumac/graph/folds.hpp sumac/graph/parabolas.hpp
  sumac/graph/scalar.hpp sumac/plan/chunks.hpp sumac/plan/percent_rank.hpp sumac/backend/flooding.hpp
  sumac/backend/runs.hpp sumac/backend/gpu/kernels/launch.hpp)
foreach(skeleton common distance filter flood gauss histogram label lines lookback map measure order pick rank select
    slice_groups table warp_sums window window_tiles)
  list(APPEND kernel_headers sumac/backend/gpu/kernels/${skeleton}.cuh)
endforeach()
set(embedded "")
foreach(header IN LISTS kernel_headers)
  file(READ ${PROJECT_SOURCE_DIR}/src/${header} text)
  string(APPEND embedded "{\"${header}\", R\"header(${text})header\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${header})
endforeach()
file(CONFIGURE OUTPUT embedded_headers.inc CONTENT "@embedded@" @ONLY)

add_library(sumac_gpu STATIC
  device.cpp distance.cpp flood.cpp gauss.cpp histogram.cpp keep.cpp label.cpp lines.cpp map.cpp mark.cpp measure.cpp
  order.cpp pick.cpp rank.cpp select.cpp source.cpp table.cpp window.cpp)
target_include_directories(sumac_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sumac_gpu PUBLIC sumac_backend)
