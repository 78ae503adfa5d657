find_package(nlohmann_json REQUIRED)

# In the order of the help. Each NAME is the file operations/NAME.cpp, which defines NAME_operation().
set(operations sat moments query mask calc scan split stats normals info convert view)

list(TRANSFORM operations REPLACE ".+" "operations/\\0.cpp" OUTPUT_VARIABLE files)
list(TRANSFORM operations APPEND "_operation()" OUTPUT_VARIABLE functions)
list(JOIN functions "," functions)
set_source_files_properties(operation.cpp PROPERTIES COMPILE_DEFINITIONS "SUMAC_OPERATIONS=${functions}")

add_library(sumac_ops STATIC ${files}
  box_rows.cpp describe.cpp expression_cache.cpp operation.cpp option.cpp option_values.cpp query_digest.cpp
  respell.cpp shared_options.cpp stage.cpp storing.cpp whole_digest.cpp)
target_link_libraries(sumac_ops
  PUBLIC sumac_io sumac_lang sumac_graph PRIVATE sumac_view nlohmann_json::nlohmann_json TBB::tbb)
