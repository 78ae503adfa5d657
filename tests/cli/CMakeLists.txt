sumac_add_tests(cli
  SOURCES shell.cpp clouds_test.cpp facts_test.cpp guide_test.cpp large_images_test.cpp operands_test.cpp
    place_test.cpp process_test.cpp science_test.cpp series_test.cpp tiff_test.cpp view_test.cpp zarr_test.cpp
  ON_GPU answers_test.cpp batches_test.cpp devices_test.cpp files_test.cpp filters_test.cpp objects_test.cpp
    recipes_test.cpp streaming_test.cpp usage_test.cpp
  GPU_TAG "[device]"
  LIBRARIES sumac_batch)
add_dependencies(test-cli sumac)
# The tests find these beside themselves, here and in a bundle.
foreach(folder IN ITEMS data docs tests/inputs)
  cmake_path(GET folder FILENAME name)
  if(NOT EXISTS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
  endif()
endforeach()
