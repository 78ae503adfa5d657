# The Python module has these too.
add_library(sumac_api OBJECT builders.cpp call.cpp devices.cpp evaluation.cpp inputs.cpp results.cpp saving.cpp term.cpp)
target_include_directories(sumac_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(sumac_api PUBLIC SUMAC_BUILDING_LIBRARY)
target_link_libraries(sumac_api PUBLIC sumac_batch)

add_library(sumac_library SHARED)
add_library(sumac::sumac ALIAS sumac_library)
target_sources(sumac_library PUBLIC
  FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include FILES ${PROJECT_SOURCE_DIR}/include/sumac/sumac.hpp)
target_compile_features(sumac_library PUBLIC cxx_std_20)
target_link_libraries(sumac_library PRIVATE sumac_api)
# It exports the public header alone. A caller's own CUDA runtime, above all, must stay apart from ours.
target_link_options(sumac_library PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(sumac_library PROPERTIES
  OUTPUT_NAME sumac EXPORT_NAME sumac VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
