add_library(sumac_library SHARED builders.cpp call.cpp devices.cpp inputs.cpp results.cpp term.cpp)
add_library(sumac::sumac ALIAS sumac_library)
target_sources(sumac_library PUBLIC
  FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${PROJECT_SOURCE_DIR}/include/sumac/sumac.hpp)
target_compile_features(sumac_library PUBLIC cxx_std_20)
target_link_libraries(sumac_library PRIVATE sumac_batch)
# It exports the public header alone. A caller's own CUDA runtime, above all, must stay apart from ours.
target_link_options(sumac_library PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(sumac_library PROPERTIES
  OUTPUT_NAME sumac EXPORT_NAME sumac VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  DEFINE_SYMBOL SUMAC_BUILDING_LIBRARY LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
