# Reading the standard headers is most of a small file's compile time, so all targets share one precompiled copy.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(sumac_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(sumac_precompiled PRIVATE fmt::fmt)
foreach(header algorithm array atomic chrono cmath cstring deque filesystem fstream functional future map memory mutex
               numeric optional set span string unordered_map variant vector fmt/format.h fmt/ranges.h)
  target_precompile_headers(sumac_precompiled PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
endforeach()

# Gives it to the libraries in a folder and below.
function(sumac_precompile folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|SHARED|OBJECT)_LIBRARY$" AND NOT target MATCHES "^sumac_(precompiled|cuda)$")
      target_precompile_headers(${target} REUSE_FROM sumac_precompiled)
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    sumac_precompile(${below})
  endforeach()
endfunction()
