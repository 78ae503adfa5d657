sumac_add_tests(core SOURCES samples_test.cpp)
