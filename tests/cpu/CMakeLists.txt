find_package(hwy REQUIRED)
sumac_add_tests(cpu SOURCES sharing_test.cpp LIBRARIES sumac_engine sumac_lang hwy::hwy TBB::tbb)
