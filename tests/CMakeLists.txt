find_package(Catch2 REQUIRED)

add_library(sumac_test_support STATIC support/main.cpp support/environment.cpp)
target_include_directories(sumac_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sumac_test_support PUBLIC sumac_core Catch2::Catch2)
# Catch2's templates take far longer to optimise than to run.
add_compile_options(-O1)

# sumac_add_tests(NAME SOURCES file... LIBRARIES target...) builds the program test-NAME. Each source file is one
# CTest test, which shows as skipped if part of it could not run here.
function(sumac_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE sumac_test_support ${arg_LIBRARIES})
  list(FILTER arg_SOURCES INCLUDE REGEX "_test\\.cpp$")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "_test$" "" topic ${stem})
    add_test(NAME ${name}.${topic} COMMAND test-${name} --filenames-as-tags "[#${stem}]~[large]")
    set_tests_properties(${name}.${topic} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(emulator)
add_subdirectory(engine)
add_subdirectory(cpu)
add_subdirectory(cli)
add_subdirectory(fuzz)
