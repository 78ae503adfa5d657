sumac_add_tests(cli
  SOURCES shell.cpp devices_test.cpp view_test.cpp
  ON_GPU answers_test.cpp batches_test.cpp files_test.cpp usage_test.cpp
  GPU_TAG "[device]"
  LIBRARIES sumac_driver)
add_dependencies(test-cli sumac)
