find_package(OpenEXR REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)

add_library(sumac_io_helpers STATIC helpers.cpp libraries.cpp)
target_include_directories(sumac_io_helpers PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sumac_io_helpers PUBLIC sumac_io OpenEXR::OpenEXR PNG::PNG)

sumac_add_tests(io
  SOURCES bands.cpp bands_test.cpp blocks_test.cpp containers_test.cpp corpus_test.cpp deflate_test.cpp failures_test.cpp
          libraries_test.cpp output_test.cpp pipes_test.cpp reading_test.cpp science_test.cpp text_test.cpp tiff_test.cpp
          writing_bands_test.cpp writing_lists_test.cpp writing_test.cpp
  LIBRARIES sumac_io_helpers TBB::tbb TIFF::TIFF ZLIB::ZLIB)
