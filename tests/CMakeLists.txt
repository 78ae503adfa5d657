find_package(Catch2 REQUIRED)

add_library(sumac_test_support STATIC support/main.cpp support/environment.cpp)
target_include_directories(sumac_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sumac_test_support PUBLIC sumac_core Catch2::Catch2)
# Catch2's templates take far longer to optimise than to run.
add_compile_options(-O1)

# sumac_add_tests(NAME SOURCES file... LIBRARIES target... [ON_GPU file... GPU_TAG tag]) builds the program test-NAME. Each source
# is one CTest test on the CPU, which shows as skipped if part of it could not run. Those in ON_GPU are a second one.
function(sumac_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GPU_TAG" "SOURCES;LIBRARIES;ON_GPU")
  add_executable(test-${name} ${arg_SOURCES} ${arg_ON_GPU})
  target_link_libraries(test-${name} PRIVATE sumac_test_support ${arg_LIBRARIES})
  list(FILTER arg_SOURCES INCLUDE REGEX "_test\\.cpp$")
  foreach(source IN LISTS arg_SOURCES arg_ON_GPU)
    sumac_add_test(${name} ${source} cpu "")
  endforeach()
  foreach(source IN LISTS arg_ON_GPU)
    sumac_add_test(${name} ${source} cuda "${arg_GPU_TAG}")
  endforeach()
endfunction()

function(sumac_add_test name source backend tag)
  string(REGEX REPLACE "_test\\.cpp$" "" topic ${source})
  set(test ${name}.${topic}.${backend})
  add_test(NAME ${test} COMMAND test-${name} --filenames-as-tags "[#${topic}_test]${tag}~[large]")
  set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT SUMAC_TEST_BACKEND=${backend})
endfunction()

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(emulator)
add_subdirectory(engine)
add_subdirectory(cpu)
add_subdirectory(cli)
add_subdirectory(library)
add_subdirectory(install)
add_subdirectory(fuzz)
