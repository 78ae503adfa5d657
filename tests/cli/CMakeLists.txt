sumac_add_tests(cli
  SOURCES shell.cpp answers_test.cpp batches_test.cpp devices_test.cpp files_test.cpp usage_test.cpp
  LIBRARIES sumac_driver)
add_dependencies(test-cli sumac)
