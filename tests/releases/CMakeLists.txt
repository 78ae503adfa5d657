# Each folder pins one release: what it wrote, what it answered, and its header. Never edit one, except to correct an
# answer that was wrong. scripts/pin-release makes the next, and `replay` describes the transcripts.
file(GLOB transcripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.txt)
foreach(transcript IN LISTS transcripts)
  string(REGEX REPLACE "(.*)/(.*)\\.txt" "releases.\\1.\\2" test ${transcript})
  foreach(backend cpu cuda)
    add_test(NAME ${test}.${backend} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/replay
      ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${CMAKE_CURRENT_SOURCE_DIR}/${transcript})
    set_tests_properties(${test}.${backend} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT SUMAC_TEST_BACKEND=${backend})
  endforeach()
endforeach()

# With its own header, a release's program stands for one that is already built; with today's, for one that is rebuilt.
add_compile_options(-O0)
add_custom_target(test-releases)
add_dependencies(test-releases sumac)
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */program.cpp)
foreach(program IN LISTS programs)
  cmake_path(GET program PARENT_PATH release)
  add_executable(release-${release}-frozen ${program})
  target_include_directories(release-${release}-frozen PRIVATE ${release}/include)
  target_link_libraries(release-${release}-frozen PRIVATE $<LINK_ONLY:sumac::sumac>)
  set_target_properties(release-${release}-frozen PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_executable(release-${release}-current ${program})
  target_link_libraries(release-${release}-current PRIVATE sumac::sumac)
  add_dependencies(test-releases release-${release}-frozen release-${release}-current)
endforeach()
