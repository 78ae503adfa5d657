set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# All but main(), so that the manual page and the completions are made from the same tables.
add_library(sumac_cli OBJECT
  arguments.cpp command.cpp common_options.cpp inputs.cpp jobs.cpp parser.cpp pipeline_text.cpp
  commands/calc.cpp commands/convert.cpp commands/devices.cpp commands/info.cpp commands/mask.cpp commands/normals.cpp
  commands/query.cpp commands/run.cpp commands/scan.cpp commands/split.cpp commands/tables.cpp commands/view.cpp)
target_include_directories(sumac_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sumac_cli PUBLIC sumac_batch PRIVATE sumac_view CLI11::CLI11)
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_DEFINITIONS "SUMAC_VERSION=\"${PROJECT_VERSION}\";SUMAC_SUMMARY=\"${PROJECT_DESCRIPTION}\"")

add_executable(sumac main.cpp)
target_link_libraries(sumac PRIVATE sumac_cli)
