find_package(nlohmann_json REQUIRED)

add_library(sumac_ops STATIC describe.cpp query.cpp stage.cpp)
target_link_libraries(sumac_ops PUBLIC sumac_io sumac_lang sumac_graph PRIVATE nlohmann_json::nlohmann_json)
