find_package(CLI11 REQUIRED)

add_executable(sumac
  arguments.cpp command.cpp common_options.cpp inputs.cpp jobs.cpp main.cpp parser.cpp pipeline_text.cpp
  commands/calc.cpp commands/convert.cpp commands/devices.cpp commands/info.cpp commands/mask.cpp commands/normals.cpp
  commands/query.cpp commands/run.cpp commands/scan.cpp commands/split.cpp commands/tables.cpp commands/view.cpp)
target_include_directories(sumac PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sumac PRIVATE sumac_driver sumac_view CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS SUMAC_VERSION="${PROJECT_VERSION}")
