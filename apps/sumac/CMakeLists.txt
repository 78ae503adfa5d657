set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# As in src/, whose precompiled headers these share.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# All but main(), so that the manual page and the completions are made from the same tables.
add_library(sumac_cli OBJECT
  arguments.cpp command.cpp devices.cpp inputs.cpp job_options.cpp jobs.cpp parser.cpp pipeline_text.cpp process.cpp
  run.cpp)
target_include_directories(sumac_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sumac_cli PUBLIC sumac_batch PRIVATE CLI11::CLI11)
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_DEFINITIONS "SUMAC_VERSION=\"${PROJECT_VERSION}\";SUMAC_SUMMARY=\"${PROJECT_DESCRIPTION}\"")

add_executable(sumac main.cpp)
target_link_libraries(sumac PRIVATE sumac_cli)
