# The headers that generated kernels include are built into the program, so that it needs no file at run time.
set(kernel_headers
  sumac/core/samples.hpp sumac/graph/folds.hpp sumac/graph/scalar.hpp sumac/codegen/kernels/launch.hpp
  sumac/codegen/kernels/common.cuh sumac/codegen/kernels/lines.cuh sumac/codegen/kernels/lookback.cuh
  sumac/codegen/kernels/map.cuh sumac/codegen/kernels/pick.cuh sumac/codegen/kernels/select.cuh
  sumac/codegen/kernels/table.cuh sumac/codegen/kernels/warp_sums.cuh sumac/codegen/kernels/window.cuh)
set(embedded "")
foreach(header IN LISTS kernel_headers)
  file(READ ${PROJECT_SOURCE_DIR}/src/${header} text)
  string(APPEND embedded "{\"${header}\", R\"header(${text})header\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${header})
endforeach()
file(CONFIGURE OUTPUT embedded_headers.inc CONTENT "@embedded@" @ONLY)

add_library(sumac_codegen STATIC device.cpp lines.cpp map.cpp pick.cpp select.cpp source.cpp table.cpp window.cpp)
target_include_directories(sumac_codegen PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sumac_codegen PUBLIC sumac_plan)
