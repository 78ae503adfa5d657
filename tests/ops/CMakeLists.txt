sumac_add_tests(ops SOURCES digests.cpp options_test.cpp query_test.cpp view_test.cpp LIBRARIES sumac_ops)
