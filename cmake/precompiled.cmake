# Reading the standard headers is a large part of a small file's compile time, so targets share precompiled copies.
# Only unoptimised code may use one: GCC drops its diagnostic pragmas, without which the optimiser gives false warnings
# about std::string.

# sumac_add_precompiled(TARGET [HEADER...]) precompiles those, and any others given, with the current folder's flags.
function(sumac_add_precompiled target)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <cstring> <deque> <filesystem> <fstream> <functional> <future> <map>
    <memory> <mutex> <numeric> <optional> <set> <span> <sstream> <string> <unordered_map> <variant> <vector>
    <fmt/format.h> <fmt/ranges.h> ${ARGN})
endfunction()

# Gives sumac_precompiled to the libraries in a folder and below. It suits neither programs, which are not compiled
# with -fPIC, nor CUDA, nor a file that has its own level of optimisation.
function(sumac_precompile folder)
  if(NOT CMAKE_BUILD_TYPE MATCHES "^(None|Debug)$" OR CMAKE_CXX_FLAGS MATCHES "-O[^0]")
    return()
  endif()
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets sumac_precompiled)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(sources ${target} SOURCES)
    if(NOT type MATCHES "^(STATIC|SHARED|OBJECT)_LIBRARY$" OR sources MATCHES "\\.cu(;|$)")
      continue()
    endif()
    target_precompile_headers(${target} REUSE_FROM sumac_precompiled)
    # The header's types have the visibility that it was compiled with.
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    get_target_property(home ${target} SOURCE_DIR)
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${home})
      get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
      if(options MATCHES "-O[0-3]")
        set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
      endif()
    endforeach()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    sumac_precompile(${below})
  endforeach()
endfunction()

sumac_add_precompiled(sumac_precompiled)
