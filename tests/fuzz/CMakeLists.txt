add_library(sumac_fuzz_targets STATIC compressed.cpp targets.cpp tiff.cpp)
target_link_libraries(sumac_fuzz_targets PUBLIC sumac_test_environment PRIVATE sumac_io_helpers sumac_lang sumac_plan TBB::tbb)

sumac_add_tests(fuzz SOURCES replay_test.cpp LIBRARIES sumac_fuzz_targets)
target_compile_definitions(test-fuzz PRIVATE SUMAC_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")

# Every build compiles the entry point, but only scripts/fuzz has a libFuzzer to link it with.
add_library(sumac_fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(sumac_fuzz_entry PUBLIC sumac_fuzz_targets)
if(SUMAC_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(sumac-fuzz)
  target_link_libraries(sumac-fuzz PRIVATE sumac_fuzz_entry)
  target_link_options(sumac-fuzz PRIVATE -fsanitize=fuzzer)
endif()
