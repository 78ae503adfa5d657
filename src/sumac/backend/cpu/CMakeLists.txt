find_package(hwy REQUIRED)

set(kernels kernels/bits.cpp kernels/counts.cpp kernels/distances.cpp kernels/measures.cpp kernels/points.cpp
  kernels/pointwise.cpp kernels/ranks.cpp kernels/runs.cpp kernels/strips.cpp kernels/sweeps.cpp kernels/weights.cpp
  kernels/windows.cpp)
add_library(sumac_cpu STATIC
  backend.cpp fed_load.cpp lines.cpp machine.cpp parallel.cpp routine.cpp sweep.cpp
  distance.cpp flood.cpp gauss.cpp histogram.cpp keep.cpp label.cpp map.cpp mark.cpp measure.cpp order.cpp pick.cpp
  rank.cpp reduce.cpp scan.cpp select.cpp table.cpp window.cpp window_layout.cpp
  ${kernels})
target_link_libraries(sumac_cpu PUBLIC sumac_backend PRIVATE hwy::hwy TBB::tbb)

# Every instruction set is one more copy of the kernels to compile. HWY_NEON<<1 is HWY_NEON_WITHOUT_AES, a name that
# older releases of Highway lack.
set(targets "HWY_SCALAR|HWY_EMU128|HWY_NEON|(HWY_NEON<<1)|HWY_AVX2")
if(SUMAC_SANITIZE)
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O1;-fno-sanitize=alignment,pointer-overflow,object-size")
else()
  string(APPEND targets "|HWY_AVX3")
  set_source_files_properties(${kernels} flood.cpp label.cpp select.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
endif()
target_compile_definitions(sumac_cpu PRIVATE "HWY_DISABLED_TARGETS=(~(${targets}))")
