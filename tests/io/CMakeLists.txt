find_package(OpenEXR REQUIRED)
find_package(TIFF REQUIRED)

sumac_add_tests(io
  SOURCES helpers.cpp containers_test.cpp corpus_test.cpp failures_test.cpp reading_test.cpp text_test.cpp
          writing_test.cpp
  LIBRARIES sumac_io OpenEXR::OpenEXR TBB::tbb TIFF::TIFF)
