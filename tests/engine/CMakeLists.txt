sumac_add_tests(engine
  SOURCES
    arithmetic_test.cpp language_test.cpp lists_test.cpp normals_test.cpp scans_test.cpp tables_test.cpp
    windows_test.cpp large_cases.cpp harness.cpp ../reference/grid.cpp ../reference/reference.cpp
  LIBRARIES sumac_cpu sumac_cuda sumac_emulator sumac_io sumac_lang)
