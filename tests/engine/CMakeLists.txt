set(on_gpu arithmetic_test.cpp bands_test.cpp cards_test.cpp comparisons_test.cpp distances_test.cpp filters_test.cpp
  labels_test.cpp lists_test.cpp normals_test.cpp percentiles_test.cpp scans_test.cpp stats_test.cpp strides_test.cpp
  tables_test.cpp windows_test.cpp)
sumac_add_tests(engine
  SOURCES kernel_cache_test.cpp language_test.cpp large_cases.cpp schedule_test.cpp banding.cpp harness.cpp
    ../reference/filters.cpp ../reference/grid.cpp ../reference/objects.cpp ../reference/reference.cpp
  ON_GPU ${on_gpu}
  LIBRARIES sumac_emulator sumac_engine sumac_lang TBB::tbb)

option(SUMAC_TEST_EMULATOR "Also test the GPU's kernels on the emulator, which takes minutes" OFF)
if(SUMAC_TEST_EMULATOR)
  foreach(source IN LISTS on_gpu)
    sumac_add_test(engine ${source} emulator "")
  endforeach()
endif()
