add_library(sumac_backend STATIC merge.cpp)
target_link_libraries(sumac_backend PUBLIC sumac_plan)

add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(cuda)
