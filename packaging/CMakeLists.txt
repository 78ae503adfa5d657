include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_executable(sumac-describe completions.cpp describe.cpp manual_page.cpp)
target_link_libraries(sumac-describe PRIVATE sumac_cli)
set_target_properties(sumac-describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT sumac.1.gz sumac.bash _sumac
  COMMAND sumac-describe
  COMMAND gzip -9nf sumac.1
  DEPENDS sumac-describe)
add_custom_target(sumac-manual ALL DEPENDS sumac.1.gz sumac.bash _sumac)

set(here ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS sumac)
install(FILES ${here}/sumac.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${here}/sumac.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME sumac)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
# zsh searches site-functions below /usr/local, but Debian's searches vendor-completions below /usr.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
    set(folder vendor-completions)
  endif()
  cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_DATADIR}\" zsh \${folder} OUTPUT_VARIABLE folder)
  file(INSTALL \"${here}/_sumac\" DESTINATION \"\${folder}\")")

install(TARGETS sumac_library EXPORT sumac FILE_SET HEADERS INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT sumac NAMESPACE sumac:: FILE sumacConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/sumac)
write_basic_package_version_file(sumacConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${here}/sumacConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/sumac)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The sumac project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "The program, its manual and completions, and the C++ library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps does not see the libraries that are opened at run time.
get_property(late_libraries GLOBAL PROPERTY SUMAC_LATE_LIBRARIES)
execute_process(COMMAND dpkg-query --search ${late_libraries} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX REPLACE ":[^\n]*\n" ", " owners "${owners}")
string(REGEX REPLACE ", $" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${owners}")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
if(SUMAC_HAS_CUDA)
  # NVRTC, by NVIDIA's name for its package and by Debian's.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "cuda-nvrtc-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR} | libnvrtc${CUDAToolkit_VERSION_MAJOR}")
endif()
include(CPack)
