add_subdirectory(sumac)
add_subdirectory(bench)
