execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/sumac)
nanobind_add_module(sumac_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  binding/array.cpp binding/files.cpp binding/job.cpp binding/keywords.cpp binding/module.cpp binding/replay.cpp
  binding/work.cpp)
target_link_libraries(sumac_python PRIVATE sumac_api sumac_cli TBB::tbb)
# The process may hold another CUDA runtime, and even another sumac.
target_link_options(sumac_python PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(sumac_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
# nanobind's own sources are not ours to hold to our warnings.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM targets sumac_python)
set_target_properties(${targets} PROPERTIES COMPILE_FLAGS -w)

# With these, the build's folder serves as a PYTHONPATH.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/sumac sumac/*.py sumac/*.pyi sumac/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sumac/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  # Beside them lie the libraries that are opened at run time: ours, and those of NVIDIA's wheels.
  set_target_properties(sumac_python sumac PROPERTIES
    INSTALL_RPATH "$ORIGIN/late;$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cuda_nvrtc/lib")
  install(TARGETS sumac_python sumac DESTINATION sumac COMPONENT wheel)
  install(FILES _sumac_program.py DESTINATION . COMPONENT wheel)
  get_property(late_libraries GLOBAL PROPERTY SUMAC_LATE_LIBRARIES)
  foreach(library IN LISTS late_libraries)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} library)
    install(FILES ${library} DESTINATION sumac/late RENAME ${name} COMPONENT wheel)
  endforeach()
endif()
