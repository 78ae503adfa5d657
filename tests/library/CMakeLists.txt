# Each block of code in the manual becomes a file, example-N.cpp or example-N.cmake, numbered from 0.
set(manual ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
set(number 0)
while(text MATCHES "```([a-z]+)\n([^`]*(`[^`]+)*)```(.*)")
  set(text "${CMAKE_MATCH_4}")
  file(CONFIGURE OUTPUT example-${number}.${CMAKE_MATCH_1} CONTENT "@CMAKE_MATCH_2@" @ONLY)
  math(EXPR number "${number} + 1")
endwhile()

sumac_add_tests(library SOURCES options_test.cpp ON_GPU callers_test.cpp library_test.cpp GPU_TAG "[device]"
  LIBRARIES sumac::sumac)
target_include_directories(test-library PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test-library sumac)
if(SUMAC_HAS_CUDA)
  target_link_libraries(test-library PRIVATE CUDA::cudart_static)
  target_compile_definitions(test-library PRIVATE SUMAC_HAS_CUDA)
endif()
