# The program and the shared library are linked from the same objects. With hidden symbols that costs no speed.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Otherwise its core.h no longer has fmt::format.
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/precompiled.cmake)

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(graph)
add_subdirectory(lang)
add_subdirectory(plan)
add_subdirectory(backend)
add_subdirectory(engine)
add_subdirectory(view)
add_subdirectory(ops)
add_subdirectory(batch)
add_subdirectory(api/cpp)
