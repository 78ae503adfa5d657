cmake_minimum_required(VERSION 3.25)
project(sumac VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Summed-area tables, moments, arithmetic and compaction for images, depth maps and volumes")

option(CMAKE_UNITY_BUILD "Compile files together, which is quicker from cold and slower after an edit" ON)
option(SUMAC_CUDA "Build the CUDA back end if the toolkit is found" ON)
option(SUMAC_PYTHON "Build the Python module, for a Python that has nanobind" OFF)
option(SUMAC_TESTS "Build the tests" ON)
option(SUMAC_WERROR "Treat compiler warnings as errors" OFF)
set(SUMAC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Only the CPU kernels gain from -O3, and they ask for it themselves.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Without contraction the CPU rounds every operation as the GPU does.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${SUMAC_WERROR}>>:-Werror>")
if(SUMAC_SANITIZE)
  # A null pointer faults anyway, and checking every use of one is a third of the time to compile.
  add_compile_options(-fsanitize=${SUMAC_SANITIZE} -fno-sanitize=null,vptr -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # A program that may be loaded anywhere spends a third of its start on relocating the sanitizers' tables.
  add_link_options(-fsanitize=${SUMAC_SANITIZE} $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()

if(SUMAC_CUDA AND NOT SUMAC_SANITIZE)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    find_package(CUDAToolkit 12)
  endif()
endif()
if(SUMAC_CUDA AND CUDAToolkit_FOUND)
  set(SUMAC_HAS_CUDA ON)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    # Machine code for each generation, since PTX needs a driver as new as the toolkit. Only Thrust's part is built so.
    set(CMAKE_CUDA_ARCHITECTURES all-major)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
      set(CMAKE_CUDA_ARCHITECTURES all) # A Jetson runs only the code for its own minor version.
    endif()
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  # CMake before 3.25.2 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
else()
  set(SUMAC_HAS_CUDA OFF)
  message(STATUS "sumac: building without the CUDA back end")
endif()

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(src/sumac)
add_subdirectory(apps)
sumac_precompile(src/sumac)
sumac_precompile(apps)
add_subdirectory(packaging)
# Python cannot load a module that needs a sanitizer's library.
if(SUMAC_PYTHON AND NOT SUMAC_SANITIZE)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  add_subdirectory(python)
endif()
if(SUMAC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CMAKE_UNITY_BUILD)
  include(cmake/unity.cmake)
  sumac_group_sources(${PROJECT_SOURCE_DIR})
endif()
