find_package(CLI11 REQUIRED)

add_subdirectory(sumac)
add_subdirectory(bench)
