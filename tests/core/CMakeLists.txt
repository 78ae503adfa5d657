sumac_add_tests(core SOURCES cgroups_test.cpp samples_test.cpp)
