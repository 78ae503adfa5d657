add_library(sumac_emulator STATIC emulator.cpp skeletons.cpp threads.cpp)
target_link_libraries(sumac_emulator PUBLIC sumac_gpu sumac_cuda sumac_test_support ${CMAKE_DL_LIBS})
set_source_files_properties(skeletons.cpp PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
# A shadow stack would not follow the jumps between fibres.
set_source_files_properties(threads.cpp PROPERTIES COMPILE_OPTIONS -fcf-protection=none)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kernels)
target_compile_definitions(sumac_emulator PRIVATE
  SUMAC_EMULATOR_DIR="${CMAKE_CURRENT_BINARY_DIR}/kernels" SUMAC_HOST_COMPILER="${CMAKE_CXX_COMPILER}"
  SUMAC_SOURCE_DIR="${PROJECT_SOURCE_DIR}" $<$<BOOL:${SUMAC_HAS_CUDA}>:SUMAC_HAS_CUDA>)
# The kernels that it loads call back into the test program.
target_link_options(sumac_emulator INTERFACE -rdynamic)
