# The headers that generated kernels include are built into the program, so that it needs no file at run time.
set(kernel_headers
  sumac/core/samples.hpp sumac/graph/folds.hpp sumac/graph/scalar.hpp sumac/plan/chunks.hpp sumac/backend/gpu/kernels/launch.hpp
  sumac/backend/runs.hpp sumac/graph/accumulators.hpp sumac/backend/gpu/kernels/histogram.cuh
  sumac/backend/gpu/kernels/label.cuh sumac/backend/gpu/kernels/measure.cuh sumac/backend/gpu/kernels/order.cuh
  sumac/backend/gpu/kernels/common.cuh sumac/backend/gpu/kernels/lines.cuh sumac/backend/gpu/kernels/lookback.cuh
  sumac/backend/gpu/kernels/map.cuh sumac/backend/gpu/kernels/pick.cuh sumac/backend/gpu/kernels/select.cuh
  sumac/backend/gpu/kernels/table.cuh sumac/backend/gpu/kernels/warp_sums.cuh sumac/backend/gpu/kernels/window.cuh)
set(embedded "")
foreach(header IN LISTS kernel_headers)
  file(READ ${PROJECT_SOURCE_DIR}/src/${header} text)
  string(APPEND embedded "{\"${header}\", R\"header(${text})header\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${header})
endforeach()
file(CONFIGURE OUTPUT embedded_headers.inc CONTENT "@embedded@" @ONLY)

add_library(sumac_gpu STATIC 
  device.cpp histogram.cpp keep.cpp label.cpp lines.cpp map.cpp mark.cpp measure.cpp order.cpp pick.cpp select.cpp
 source.cpp table.cpp window.cpp)
target_include_directories(sumac_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sumac_gpu PUBLIC sumac_backend)
