find_package(hwy REQUIRED)

set(kernels kernels/bits.cpp kernels/pointwise.cpp kernels/strips.cpp kernels/sweeps.cpp kernels/windows.cpp)
add_library(sumac_cpu STATIC
  backend.cpp fed_load.cpp lines.cpp machine.cpp parallel.cpp routine.cpp sweep.cpp
  map.cpp pick.cpp reduce.cpp scan.cpp select.cpp table.cpp window.cpp
  ${kernels})
target_link_libraries(sumac_cpu PUBLIC sumac_plan PRIVATE hwy::hwy TBB::tbb)

# Every target is one more copy of the kernels to compile. These stay: the baseline, AVX2 and AVX-512; or NEON.
set(unwanted "HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.5)
  string(APPEND unwanted "|HWY_AVX3_ZEN4|HWY_AVX3_SPR")
endif()
if(SUMAC_SANITIZE)
  string(APPEND unwanted "|HWY_AVX3")
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O1)
else()
  set_source_files_properties(${kernels} select.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
endif()
target_compile_definitions(sumac_cpu PRIVATE "HWY_DISABLED_TARGETS=(${unwanted})")
