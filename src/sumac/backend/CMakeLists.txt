add_library(sumac_backend STATIC key_order.cpp key_rows.cpp merge.cpp network.cpp seams.cpp)
target_link_libraries(sumac_backend PUBLIC sumac_plan PRIVATE sumac_io)

add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(cuda)
